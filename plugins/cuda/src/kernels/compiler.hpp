#pragma once

#include <graft/kernel_source/compiler.hpp>

#include "api.hpp"

namespace graft::cuda {

/// Machine code for an architecture such as 90. It needs no device. Unlike PTX, it also loads on a
/// driver that is older than NVRTC.
std::string compile_to_cubin(const std::string& source, int architecture);

/// NVRTC, and the driver's loader.
class Compiler : public kernel_source::Compiler {
 public:
  Compiler(int architecture, const plugin::Host& host);

  /// It lives as long as the compiler, and any number of threads may launch it.
  cudaKernel_t kernel(const std::string& source, const std::string& entry);

 private:
  Program compile(const std::string& source) const override;
  Program load(const std::string& binary) const override;
  std::string binary_of(void* program) const override;

  int architecture_;
};

}  // namespace graft::cuda
