#pragma once

#include <graft/plugin/backend.hpp>

namespace graft::kernel_source {

/// A device that a driver lists.
struct Candidate : plugin::Device {
  std::string obstacle{};  ///< Why it cannot be used, such as "has no compiler". Empty if it can.
};

/// The one that the `device` setting names. Otherwise a usable one: a GPU before an accelerator
/// before a CPU, and of those the first with the most compute units. Throws Unavailable if it has
/// an obstacle. There must be at least one.
std::size_t choose_device(const std::vector<Candidate>& devices, const plugin::Host& host);

/// Gives a backend its list of devices, and returns the chosen one.
template <class Device>
Device list_and_choose(const std::vector<Device>& found, plugin::Backend& backend) {
  backend.devices.assign(found.begin(), found.end());
  backend.chosen_device = choose_device({found.begin(), found.end()}, backend.host);
  return found[backend.chosen_device];
}

}  // namespace graft::kernel_source
