#include "device/device.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <graft/plugin/status.hpp>

namespace graft::cuda {
namespace {

/// From a number such as 13000.
std::string version_text(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

/// The runtime gives one status for a driver that is absent and for one that is too old.
std::string why_no_devices(cudaError_t status) {
  if (status == cudaErrorNoDevice) {
    return "NVIDIA's driver finds no device; check nvidia-smi and CUDA_VISIBLE_DEVICES";
  }
  if (status != cudaErrorInsufficientDriver) return describe(status, "cudaGetDeviceCount");
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (driver == 0) return "there is no NVIDIA driver; install one of release 580 or later";
  return fmt::format("NVIDIA's driver is for CUDA {}, not {}; install one of release 580 or later",
                     version_text(driver), version_text(CUDART_VERSION));
}

std::vector<int> architectures_of_nvrtc() {
  std::vector<int> all(create("nvrtcGetNumSupportedArchs", nvrtcGetNumSupportedArchs));
  check(nvrtcGetSupportedArchs(all.data()), "nvrtcGetSupportedArchs");
  return all;
}

Device read_device(int ordinal) {
  const auto facts = create("cudaGetDeviceProperties", cudaGetDeviceProperties, ordinal);
  Device device;
  device.name = facts.name;
  device.kind = GRAFT_DEVICE_GPU;
  device.compute_units = facts.multiProcessorCount;
  device.memory_bytes = facts.totalGlobalMem;
  device.ordinal = ordinal;
  device.architecture = 10 * facts.major + facts.minor;
  const std::vector<int> known = architectures_of_nvrtc();
  if (!std::ranges::contains(known, device.architecture)) {
    device.obstacle =
        fmt::format("is sm_{}, which this NVRTC does not compile for: it knows sm_{} to sm_{}",
                    device.architecture, known.front(), known.back());
  } else if (facts.memoryPoolsSupported == 0) {
    device.obstacle = "has no stream-ordered allocator";
  }
  return device;
}

/// A function of the driver, whose library the plugin does not link.
template <class Function>
Function driver_function(const char* name) {
  void* address = nullptr;
  // Any version from 4.0 on gives these functions as the header declares them.
  constexpr unsigned kVersion = 12000;
  check(cudaGetDriverEntryPointByVersion(name, &address, kVersion, cudaEnableDefault, nullptr),
        name);
  if (!address) throw BackendError(fmt::format("the driver lacks {}", name));
  return reinterpret_cast<Function>(address);
}

}  // namespace

std::vector<Device> find_devices() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess || count == 0) {
    cudaGetLastError();
    throw plugin::Unavailable(why_no_devices(status == cudaSuccess ? cudaErrorNoDevice : status));
  }
  std::vector<Device> devices;
  devices.reserve(count);
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    devices.push_back(read_device(ordinal));
  }
  return devices;
}

PrimaryContext::PrimaryContext(const Device& device)
    : get_current_(driver_function<decltype(get_current_)>("cuCtxGetCurrent")),
      set_current_(driver_function<decltype(set_current_)>("cuCtxSetCurrent")) {
  CUcontext before = nullptr;
  get_current_(&before);
  const cudaError_t status = cudaSetDevice(device.ordinal);
  get_current_(&handle_);
  set_current_(before);
  watch_for_exit();
  if (status == cudaSuccess) return;
  cudaGetLastError();
  throw plugin::Unavailable(
      fmt::format("on device \"{}\", {}", device.name, describe(status, "cudaSetDevice")));
}

// If either call fails, so does the next that needs the context, and that one reports it.
Scope::Scope(const PrimaryContext& context) noexcept : context_(context), before_(context.handle_) {
  if (!is_exiting()) context.get_current_(&before_);
  if (before_ != context.handle_) context.set_current_(context.handle_);
}

Scope::~Scope() {
  if (before_ != context_.handle_) context_.set_current_(before_);
}

}  // namespace graft::cuda
