#include "libraries/cublas.hpp"

namespace graft::cuda {

Cublas::Cublas(const Device& device, kernel_source::MemoryPool& pool)
    // The sizes that NVIDIA recommends from Hopper on, and before it.
    : workspace_bytes_(std::size_t{device.architecture >= 90 ? 32U : 4U} << 20),
      workspace_(pool.allocate(workspace_bytes_), [&pool](void* block) { pool.release(block); }),
      handle_(create("cublasCreate", cublasCreate)) {
  watch_for_exit();
  // The default math is true float32. The flag keeps the partial sums of halves in float32 too.
  check(cublasSetMathMode(handle_.get(), CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION),
        "cublasSetMathMode");
}

cublasHandle_t Cublas::on(cudaStream_t stream, cublasPointerMode_t scalars) {
  cublasHandle_t handle = handle_.get();
  if (stream != stream_) {
    check(cublasSetStream(handle, stream), "cublasSetStream");
    // That has just made it forget the workspace.
    check(cublasSetWorkspace(handle, workspace_.get(), workspace_bytes_), "cublasSetWorkspace");
    stream_ = stream;
  }
  check(cublasSetPointerMode(handle, scalars), "cublasSetPointerMode");
  return handle;
}

}  // namespace graft::cuda
