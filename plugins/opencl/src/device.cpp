#include "device.hpp"

#include <CL/cl_ext.h>
#include <fmt/core.h>

#include <graft/kernel_source/plan.hpp>
#include <graft/plugin/status.hpp>
#include <mutex>

namespace graft::opencl {
namespace {

template <class T>
T number_of(cl_device_id device, cl_device_info property) {
  T value{};
  check(clGetDeviceInfo(device, property, sizeof(value), &value, nullptr), "clGetDeviceInfo");
  return value;
}

std::string text_of(cl_device_id device, cl_device_info property) {
  return text_from("clGetDeviceInfo", clGetDeviceInfo, device, property);
}

std::uint32_t kind_of(cl_device_type type) {
  // A simulator claims every type, and is no faster than the CPU that it runs on.
  if ((type & CL_DEVICE_TYPE_CPU) != 0) return GRAFT_DEVICE_CPU;
  return (type & CL_DEVICE_TYPE_GPU) != 0 ? GRAFT_DEVICE_GPU : GRAFT_DEVICE_ACCELERATOR;
}

std::string obstacle_of(const Device& device) {
  constexpr std::size_t kGroup = kernel_source::Target::kSmallestGroupSize;
  const std::string version = text_of(device.id, CL_DEVICE_VERSION);
  if (version.starts_with("OpenCL 1.0") || version.starts_with("OpenCL 1.1")) {
    return "is older than OpenCL 1.2";
  }
  if (number_of<cl_bool>(device.id, CL_DEVICE_AVAILABLE) == CL_FALSE) return "is not available";
  if (number_of<cl_bool>(device.id, CL_DEVICE_COMPILER_AVAILABLE) == CL_FALSE) {
    return "has no compiler";
  }
  if (device.largest_group < kGroup) return fmt::format("has no work-groups of {}", kGroup);
  return {};
}

Device read_device(cl_platform_id platform, cl_device_id id) {
  Device device;
  device.platform = platform;
  device.id = id;
  device.name = text_of(id, CL_DEVICE_NAME);
  device.kind = kind_of(number_of<cl_device_type>(id, CL_DEVICE_TYPE));
  device.compute_units = number_of<cl_uint>(id, CL_DEVICE_MAX_COMPUTE_UNITS);
  device.memory_bytes = number_of<cl_ulong>(id, CL_DEVICE_GLOBAL_MEM_SIZE);
  device.identity =
      fmt::format("{}\n{}\n{}\n{}",
                  text_from("clGetPlatformInfo", clGetPlatformInfo, platform, CL_PLATFORM_VERSION),
                  device.name, text_of(id, CL_DEVICE_VERSION), text_of(id, CL_DRIVER_VERSION));
  device.largest_group = number_of<std::size_t>(id, CL_DEVICE_MAX_WORK_GROUP_SIZE);
  device.largest_allocation = number_of<cl_ulong>(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  device.alignment = number_of<cl_uint>(id, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8;
  device.has_float64 = text_of(id, CL_DEVICE_EXTENSIONS).contains("cl_khr_fp64");
  device.rounds_division = (number_of<cl_device_fp_config>(id, CL_DEVICE_SINGLE_FP_CONFIG) &
                            CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
  device.obstacle = obstacle_of(device);
  return device;
}

std::vector<cl_platform_id> find_platforms() {
  cl_uint count = 0;
  const cl_int status = clGetPlatformIDs(0, nullptr, &count);
  if (status == CL_PLATFORM_NOT_FOUND_KHR || (status == CL_SUCCESS && count == 0)) {
    throw plugin::Unavailable(
        "there is no OpenCL platform; install the GPU's OpenCL driver, or PoCL for the CPU "
        "(Debian: pocl-opencl-icd)");
  }
  check(status, "clGetPlatformIDs");
  std::vector<cl_platform_id> platforms(count);
  check(clGetPlatformIDs(count, platforms.data(), nullptr), "clGetPlatformIDs");
  return platforms;
}

void add_devices(cl_platform_id platform, std::vector<Device>& devices) {
  cl_uint count = 0;
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count), "clGetDeviceIDs");
  std::vector<cl_device_id> ids(count);
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, ids.data(), nullptr), "clGetDeviceIDs");
  for (cl_device_id id : ids) {
    devices.push_back(read_device(platform, id));
  }
}

}  // namespace

std::vector<Device> find_devices() {
  // Drivers start up in these calls, and PoCL does not guard that against other threads.
  static std::mutex start_up;
  const std::lock_guard lock(start_up);
  std::vector<Device> devices;
  std::string reasons;
  for (cl_platform_id platform : find_platforms()) {
    // A driver whose hardware is absent or broken must not hide the others.
    try {
      add_devices(platform, devices);
    } catch (const BackendError& error) {
      reasons.append("; ").append(error.what());
    }
  }
  if (devices.empty()) throw plugin::Unavailable("no OpenCL platform has a device" + reasons);
  return devices;
}

}  // namespace graft::opencl
