#pragma once

#include <cuda.h>

#include <graft/kernel_source/devices.hpp>

#include "api.hpp"

namespace graft::cuda {

/// What the plugin needs to know of a device.
struct Device : kernel_source::Candidate {
  int ordinal = 0;
  int architecture = 0;  ///< Such as 90, for compute capability 9.0.
};

/// In CUDA's order. Throws Unavailable, with the cause, if there is none.
std::vector<Device> find_devices();

/// A device's primary context, which CUDA's calls find through the calling thread.
class PrimaryContext {
 public:
  /// Starts it. Throws Unavailable if the device refuses, as when another process has it alone.
  explicit PrimaryContext(const Device& device);

  /// Makes the context this thread's, and afterwards gives the thread back whichever it had. The
  /// runtime's own way, cudaSetDevice, would leave an application's thread on our device, or else
  /// start a context on device 0 to go back to.
  class Scope {
   public:
    explicit Scope(const PrimaryContext& context) noexcept;
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    const PrimaryContext& context_;
    CUcontext before_;
  };

 private:
  decltype(&cuCtxGetCurrent) get_current_;
  decltype(&cuCtxSetCurrent) set_current_;
  CUcontext handle_ = nullptr;
};

using Scope = PrimaryContext::Scope;

}  // namespace graft::cuda
