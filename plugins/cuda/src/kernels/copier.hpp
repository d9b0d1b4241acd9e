#pragma once

#include <graft/abi/device.h>

#include <span>

#include "kernels/compiler.hpp"

namespace graft::cuda {

/// Makes many copies within the device in one launch. A call of cudaMemcpyAsync for each tensor of
/// a small network would cost more than the rest of its training step.
class Copier {
 public:
  explicit Copier(Compiler& compiler) : kernel_(compiler.kernel(source(), "copy")) {}

  void copy(std::span<const graft_copy> copies, cudaStream_t stream) const;

  static std::string source();

 private:
  cudaKernel_t kernel_;
};

}  // namespace graft::cuda
