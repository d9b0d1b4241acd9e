#pragma once

#include <graft/core/kernel.hpp>
#include <graft/core/report.hpp>

namespace graft {

template <class C>
class Handle;

namespace detail {
class Instance;
}

/// A backend's answer to a query.
struct Verdict {
  bool accepted = false;
  std::string reason{};           ///< Why it declined.
  std::vector<Axes> preferred{};  ///< Each operand's best axis order; empty for no preference.
  double tolerance = 0;           ///< The relative error declared, if looser than documented.
};

/// A loaded plugin on one device. Copies share it, and may outlive the runtime.
class GRAFT_API Backend {
 public:
  explicit Backend(std::shared_ptr<detail::Instance> instance) : instance_(std::move(instance)) {}

  const std::string& name() const { return info().name; }
  const PluginInfo& info() const;

  /// A handle that runs on this backend alone, or nothing if it lacks the capability.
  template <class C>
  std::optional<Handle<C>> find() const {
    if (!offers(C::id)) return std::nullopt;
    return require<C>();
  }
  /// Likewise, but throws UnsupportedError.
  template <class C>
  Handle<C> require() const {
    return Handle<C>({*this});
  }

  bool offers(std::string_view id) const;
  Verdict query(const AnyProblem& problem) const;
  /// Throws UnsupportedError if the backend declines.
  Kernel prepare(const AnyProblem& problem) const;

  bool uses_host_memory() const;
  /// Whether a Recording can be made of its kernels.
  bool can_record() const;
  /// Returns when all queued work has finished, and throws if any of it failed.
  void wait() const;
  bool is_lost() const;

  friend bool operator==(const Backend&, const Backend&) = default;

 private:
  friend class Tensor;
  friend class Arena;
  std::shared_ptr<detail::Instance> instance_;
};

}  // namespace graft
