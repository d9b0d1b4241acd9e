#include "api.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <graft/types/error.hpp>

namespace graft::cuda {
namespace {

// After one of these, every later call in the process fails alike.
constexpr cudaError_t kFatal[] = {
    cudaErrorAssert,
    cudaErrorContained,
    cudaErrorContextIsDestroyed,
    cudaErrorCudartUnloading,
    cudaErrorECCUncorrectable,
    cudaErrorExternalDevice,
    cudaErrorHardwareStackError,
    cudaErrorIllegalAddress,
    cudaErrorIllegalInstruction,
    cudaErrorInvalidAddressSpace,
    cudaErrorInvalidPc,
    cudaErrorLaunchFailure,
    cudaErrorLaunchTimeout,
    cudaErrorMisalignedAddress,
    cudaErrorNvlinkUncorrectable,
    cudaErrorTensorMemoryLeak,
};

std::atomic<bool> exiting{false};

[[noreturn]] void fail(const std::string& text, bool for_want_of_memory) {
  if (for_want_of_memory) throw OutOfMemoryError(text);
  throw BackendError(text);
}

}  // namespace

std::string describe(cudaError_t status, std::string_view call) {
  return fmt::format("{} gave {}: {}", call, cudaGetErrorName(status), cudaGetErrorString(status));
}

void check(cudaError_t status, std::string_view call) {
  if (status == cudaSuccess) return;
  // An application that uses CUDA too must not find our error as its own last one.
  cudaGetLastError();
  if (std::ranges::contains(kFatal, status)) throw DeviceLostError(describe(status, call));
  fail(describe(status, call), status == cudaErrorMemoryAllocation);
}

void check(cublasStatus_t status, std::string_view call) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  fail(fmt::format("{} gave {}: {}", call, cublasGetStatusName(status),
                   cublasGetStatusString(status)),
       status == CUBLAS_STATUS_ALLOC_FAILED);
}

void check(cudnnStatus_t status, std::string_view call) {
  if (status == CUDNN_STATUS_SUCCESS) return;
  char cause[sizeof(graft_message::text)] = "";
  cudnnGetLastErrorString(cause, sizeof(cause));
  fail(fmt::format("{} gave {}{}{}", call, cudnnGetErrorString(status), cause[0] == 0 ? "" : ": ",
                   std::string_view(cause)),
       status == CUDNN_STATUS_INTERNAL_ERROR_HOST_ALLOCATION_FAILED ||
           status == CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED);
}

void check(nvrtcResult status, std::string_view call) {
  if (status == NVRTC_SUCCESS) return;
  fail(fmt::format("{} gave {}", call, nvrtcGetErrorString(status)),
       status == NVRTC_ERROR_OUT_OF_MEMORY);
}

// Handlers run in the reverse of their order, so this one runs before the library's.
void watch_for_exit() {
  std::atexit([] { exiting = true; });
}

bool is_exiting() { return exiting; }

}  // namespace graft::cuda
