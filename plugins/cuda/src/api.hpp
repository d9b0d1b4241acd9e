// The handles and status codes of CUDA's libraries, in C++.
#pragma once

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cudnn.h>
#include <graft/abi/types.h>
#include <nvrtc.h>

#include <graft/kernel_source/owned.hpp>
#include <string>
#include <string_view>

namespace graft::cuda {

/// Such as "cudaMallocAsync gave cudaErrorMemoryAllocation: out of memory".
std::string describe(cudaError_t status, std::string_view call);

/// Unless the status is a success, each throws OutOfMemoryError, DeviceLostError or BackendError,
/// with the library's own words.
void check(cudaError_t status, std::string_view call);
void check(cublasStatus_t status, std::string_view call);
void check(cudnnStatus_t status, std::string_view call);
void check(nvrtcResult status, std::string_view call);

/// Calls a function whose first parameter gets the result.
template <class Result, class Status, class... Parameters, class... Arguments>
Result create(std::string_view call, Status (*function)(Result*, Parameters...),
              Arguments... arguments) {
  Result result{};
  check(function(&result, arguments...), call);
  return result;
}

/// CUDA's libraries take themselves apart as the process ends, and a handle that is destroyed after
/// that crashes it. Once a library has started, `watch_for_exit` makes `is_exiting` true in time.
void watch_for_exit();
bool is_exiting();

template <class Handle, auto Destroy>
void destroy_unless_exiting(Handle handle) {
  if (!is_exiting()) Destroy(handle);
}

template <class Handle, auto Destroy>
using Owned = kernel_source::Owned<Handle, destroy_unless_exiting<Handle, Destroy>>;

using OwnedEvent = Owned<cudaEvent_t, cudaEventDestroy>;
using OwnedStream = Owned<cudaStream_t, cudaStreamDestroy>;
using OwnedGraph = Owned<cudaGraphExec_t, cudaGraphExecDestroy>;

/// A handle of this backend's memory is the block's address on the device.
template <class T = std::byte>
T* address_of(graft_buffer buffer) {
  return reinterpret_cast<T*>(static_cast<std::byte*>(buffer.memory) + buffer.offset);
}

}  // namespace graft::cuda
