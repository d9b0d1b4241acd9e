#pragma once

#include <graft/kernel_source/devices.hpp>

#include "api.hpp"

namespace graft::opencl {

/// What the plugin needs to know of a device.
struct Device : kernel_source::Candidate {
  cl_platform_id platform = nullptr;
  cl_device_id id = nullptr;
  std::string identity;  ///< Platform, device and driver, with their versions.
  std::size_t largest_group = 0;
  std::uint64_t largest_allocation = 0;
  std::uint32_t alignment = 0;  ///< In bytes.
  bool has_float64 = false;
  bool rounds_division = false;  ///< Whether it can round float32 quotients and roots correctly.
};

/// Those of every platform, in the loader's order. Throws Unavailable if there is none.
std::vector<Device> find_devices();

}  // namespace graft::opencl
