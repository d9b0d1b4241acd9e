#include "compiler.hpp"

#include <fmt/core.h>

#include "dialect.hpp"

namespace graft::opencl {
namespace {

/// Empty if the driver gives none.
std::string binary_of(cl_program program) {
  std::size_t size = 0;
  clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof(size), &size, nullptr);
  std::string binary(size, '\0');
  char* target = binary.data();
  const bool read =
      size > 0 && clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(target),
                                   static_cast<void*>(&target), nullptr) == CL_SUCCESS;
  return read ? binary : std::string();
}

}  // namespace

Compiler::Compiler(cl_context context, const Device& device, const plugin::Host& host)
    : context_(context),
      device_(device),
      host_(host),
      options_(build_options(device)),
      cache_(host.cache_dir()) {}

OwnedKernel Compiler::kernel(const std::string& source, const std::string& entry) {
  std::unique_lock all(mutex_);
  Slot& slot = slots_[source];
  all.unlock();
  const std::lock_guard one(slot.mutex);
  if (!slot.program) slot.program = obtain(source, entry);
  return OwnedKernel(create("clCreateKernel", clCreateKernel, slot.program.get(), entry.c_str()));
}

OwnedProgram Compiler::obtain(const std::string& source, const std::string& entry) {
  const std::string key = fmt::format("{}\n{}\n{}", device_.identity, options_, source);
  const std::optional<std::string> binary = cache_.find(key);
  if (OwnedProgram program = binary ? load(*binary) : nullptr) {
    host_.log(GRAFT_LOG_DEBUG, fmt::format("loaded the kernel \"{}\" from the cache", entry));
    return program;
  }
  OwnedProgram program = compile(source);
  host_.log(GRAFT_LOG_DEBUG, fmt::format("compiled the kernel \"{}\"", entry));
  if (!cache_.folder().empty()) keep(key, program.get());
  return program;
}

cl_int Compiler::build(cl_program program) const {
  return clBuildProgram(program, 1, &device_.id, options_.c_str(), nullptr, nullptr);
}

OwnedProgram Compiler::compile(const std::string& source) const {
  const char* text = source.c_str();
  OwnedProgram program(
      create("clCreateProgramWithSource", clCreateProgramWithSource, context_, 1, &text, nullptr));
  const cl_int status = build(program.get());
  if (status == CL_BUILD_PROGRAM_FAILURE) {
    throw BackendError(fmt::format("{}: {}", describe(status, "clBuildProgram"),
                                   text_from("clGetProgramBuildInfo", clGetProgramBuildInfo,
                                             program.get(), device_.id, CL_PROGRAM_BUILD_LOG)));
  }
  check(status, "clBuildProgram");
  return program;
}

OwnedProgram Compiler::load(const std::string& binary) const {
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  const std::size_t size = binary.size();
  OwnedProgram program(
      clCreateProgramWithBinary(context_, 1, &device_.id, &size, &bytes, nullptr, nullptr));
  if (program && build(program.get()) != CL_SUCCESS) program.reset();
  return program;
}

void Compiler::keep(const std::string& key, cl_program program) {
  const std::string binary = binary_of(program);
  if (binary.empty() || cache_.store(key, binary) || has_warned_.exchange(true)) return;
  host_.log(GRAFT_LOG_WARNING,
            fmt::format("cannot write to {}, so kernels will be compiled again next time; set "
                        "cache_dir to a writable folder",
                        cache_.folder().string()));
}

}  // namespace graft::opencl
