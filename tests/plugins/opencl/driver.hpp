// A layer between the plugin and the real OpenCL loader, which counts calls and feigns faults.
#pragma once

#include <CL/cl.h>

#include <atomic>
#include <string>
#include <vector>

namespace graft::test {

/// While one exists, the driver behaves as its fields say.
struct Driver {
  Driver();
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;
  ~Driver();

  /// If not empty, the first real device is listed once as each of these, and no other is.
  std::vector<cl_device_type> device_types;
  bool lists_no_device = false;
  bool hides_float64 = false;
  bool hides_rounded_division = false;
  std::string version;              ///< Of the driver, if not empty.
  cl_ulong largest_allocation = 0;  ///< If not zero.
  std::size_t largest_group = 0;    ///< If not zero.

  bool refuses_binaries = false;
  bool spoils_source = false;
  cl_int allocation_status = CL_SUCCESS;  ///< Given when a buffer is first placed on the device.
  cl_int finish_status = CL_SUCCESS;
  cl_int command_status = CL_COMPLETE;

  std::atomic<int> compiles = 0, loads = 0, buffers = 0, finishes = 0;
  std::atomic<int> types_read = 0;
};

}  // namespace graft::test
