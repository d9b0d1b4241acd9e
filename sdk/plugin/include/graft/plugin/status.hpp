#pragma once

#include <graft/abi/types.h>

#include <graft/types/error.hpp>
#include <new>
#include <string_view>

namespace graft::plugin {

/// Thrown by a backend's constructor when this machine has no usable device. The text says why.
class Unavailable : public Error {
 public:
  using Error::Error;
};

namespace detail {

inline graft_status report(graft_status status, std::string_view text,
                           graft_message* message) noexcept {
  message->text[text.copy(message->text, sizeof(message->text) - 1)] = '\0';
  return status;
}

inline graft_status report_current_exception(graft_message* message) noexcept {
  try {
    throw;
  } catch (const Unavailable& error) {
    return report(GRAFT_UNAVAILABLE, error.what(), message);
  } catch (const ConfigError& error) {
    return report(GRAFT_BAD_SETTING, error.what(), message);
  } catch (const DeviceLostError& error) {
    return report(GRAFT_DEVICE_LOST, error.what(), message);
  } catch (const OutOfMemoryError& error) {
    return report(GRAFT_OUT_OF_MEMORY, error.what(), message);
  } catch (const std::bad_alloc&) {
    return report(GRAFT_OUT_OF_MEMORY, "out of host memory", message);
  } catch (const std::exception& error) {
    return report(GRAFT_FAILED, error.what(), message);
  } catch (...) {
    return report(GRAFT_FAILED, "an exception that is no std::exception", message);
  }
}

/// The one place where a plugin's exceptions become statuses.
template <class Function>
graft_status guarded(graft_message* message, const Function& function) noexcept {
  try {
    function();
    return GRAFT_OK;
  } catch (...) {
    return report_current_exception(message);
  }
}

}  // namespace detail
}  // namespace graft::plugin
