#pragma once

#include <graft/kernel_source/memory_pool.hpp>

#include "device/device.hpp"

namespace graft::cuda {

/// cuBLAS on one device. Only queued work uses it, so calls never overlap.
class Cublas {
 public:
  Cublas(const Device& device, kernel_source::MemoryPool& pool);

  /// The handle, set to queue on this stream and to find its scalars there.
  cublasHandle_t on(cudaStream_t stream, cublasPointerMode_t scalars);

 private:
  /// With none of ours, cuBLAS would allocate inside each recorded graph.
  std::size_t workspace_bytes_;
  std::shared_ptr<void> workspace_;
  Owned<cublasHandle_t, cublasDestroy> handle_;
  cudaStream_t stream_ = nullptr;
};

}  // namespace graft::cuda
