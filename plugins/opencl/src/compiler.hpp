#pragma once

#include <graft/kernel_source/compiler.hpp>

#include "device.hpp"

namespace graft::opencl {

/// The driver's compiler.
class Compiler : public kernel_source::Compiler {
 public:
  Compiler(cl_context context, const Device& device, const plugin::Host& host);

  /// A kernel object that is the caller's alone.
  OwnedKernel kernel(const std::string& source, const std::string& entry);

 private:
  Program compile(const std::string& source) const override;
  Program load(const std::string& binary) const override;
  std::string binary_of(void* program) const override;
  cl_int build(cl_program program) const;

  cl_context context_;
  cl_device_id device_;
  std::string options_;
};

}  // namespace graft::opencl
