#pragma once

#include <graft/plugin/backend.hpp>

#include "api.hpp"

namespace graft::opencl {

/// What the plugin needs to know of a device.
struct Device : plugin::Device {
  cl_platform_id platform = nullptr;
  cl_device_id id = nullptr;
  std::string identity;  ///< Platform, device and driver, with their versions.
  std::string obstacle;  ///< Why it cannot be used. Empty if it can.
  std::size_t largest_group = 0;
  std::uint64_t largest_allocation = 0;
  std::uint32_t alignment = 0;  ///< In bytes.
  bool has_float64 = false;
  bool rounds_division = false;  ///< Whether it can round float32 quotients and roots correctly.
};

/// Those of every platform, in the loader's order. Throws Unavailable if there is none.
std::vector<Device> find_devices();

/// The one that the `device` setting names. Otherwise a usable one: a GPU before an accelerator
/// before a CPU, and of those the first with the most compute units.
std::size_t choose_device(const std::vector<Device>& devices, const plugin::Host& host);

}  // namespace graft::opencl
