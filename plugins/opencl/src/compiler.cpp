#include "compiler.hpp"

#include <fmt/core.h>

#include "dialect.hpp"

namespace graft::opencl {

Compiler::Compiler(cl_context context, const Device& device, const plugin::Host& host)
    : kernel_source::Compiler(host, device.identity + "\n" + build_options(device)),
      context_(context),
      device_(device.id),
      options_(build_options(device)) {}

OwnedKernel Compiler::kernel(const std::string& source, const std::string& entry) {
  auto* built = static_cast<cl_program>(program(source, entry));
  return OwnedKernel(create("clCreateKernel", clCreateKernel, built, entry.c_str()));
}

cl_int Compiler::build(cl_program program) const {
  return clBuildProgram(program, 1, &device_, options_.c_str(), nullptr, nullptr);
}

Compiler::Program Compiler::compile(const std::string& source) const {
  const char* text = source.c_str();
  OwnedProgram program(
      create("clCreateProgramWithSource", clCreateProgramWithSource, context_, 1, &text, nullptr));
  const cl_int status = build(program.get());
  if (status == CL_BUILD_PROGRAM_FAILURE) {
    throw BackendError(fmt::format("{}: {}", describe(status, "clBuildProgram"),
                                   text_from("clGetProgramBuildInfo", clGetProgramBuildInfo,
                                             program.get(), device_, CL_PROGRAM_BUILD_LOG)));
  }
  check(status, "clBuildProgram");
  return program;
}

Compiler::Program Compiler::load(const std::string& binary) const {
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  const std::size_t size = binary.size();
  OwnedProgram program(
      clCreateProgramWithBinary(context_, 1, &device_, &size, &bytes, nullptr, nullptr));
  if (program && build(program.get()) != CL_SUCCESS) program.reset();
  return program;
}

std::string Compiler::binary_of(void* program) const {
  auto* built = static_cast<cl_program>(program);
  std::size_t size = 0;
  clGetProgramInfo(built, CL_PROGRAM_BINARY_SIZES, sizeof(size), &size, nullptr);
  std::string binary(size, '\0');
  char* target = binary.data();
  const bool read =
      size > 0 && clGetProgramInfo(built, CL_PROGRAM_BINARIES, sizeof(target),
                                   static_cast<void*>(&target), nullptr) == CL_SUCCESS;
  return read ? binary : std::string();
}

}  // namespace graft::opencl
