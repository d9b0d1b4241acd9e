#include "kernels/compiler.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <vector>

namespace graft::cuda {
namespace {

// Subnormal numbers are kept, and quotients and roots are correctly rounded.
constexpr std::array kOptions{"--std=c++17", "--ftz=false", "--prec-div=true", "--prec-sqrt=true",
                              "--disable-warnings"};

void destroy_program(nvrtcProgram program) { nvrtcDestroyProgram(&program); }

/// Reads bytes through a pair of functions, the first of which gives their count.
std::string bytes_from(nvrtcProgram program, nvrtcResult (*count)(nvrtcProgram, std::size_t*),
                       nvrtcResult (*read)(nvrtcProgram, char*)) {
  std::size_t size = 0;
  check(count(program, &size), "reading NVRTC's output");
  std::string bytes(size, '\0');
  check(read(program, bytes.data()), "reading NVRTC's output");
  return bytes;
}

std::string identity_of(int architecture) {
  int major = 0;
  int minor = 0;
  check(nvrtcVersion(&major, &minor), "nvrtcVersion");
  return fmt::format("NVRTC {}.{} sm_{} {}", major, minor, architecture, fmt::join(kOptions, " "));
}

/// The driver may read a binary as late as the first launch.
struct Library {
  std::string cubin;
  Owned<cudaLibrary_t, cudaLibraryUnload> handle;

  explicit Library(std::string binary)
      : cubin(std::move(binary)),
        handle(create("cudaLibraryLoadData", cudaLibraryLoadData, cubin.data(), nullptr, nullptr, 0,
                      nullptr, nullptr, 0)) {}
};

}  // namespace

std::string compile_to_cubin(const std::string& source, int architecture) {
  const Owned<nvrtcProgram, destroy_program> program(create(
      "nvrtcCreateProgram", nvrtcCreateProgram, source.c_str(), "kernel.cu", 0, nullptr, nullptr));
  const std::string target = fmt::format("--gpu-architecture=sm_{}", architecture);
  std::vector<const char*> options(kOptions.begin(), kOptions.end());
  options.push_back(target.c_str());
  const nvrtcResult status =
      nvrtcCompileProgram(program.get(), static_cast<int>(options.size()), options.data());
  if (status == NVRTC_SUCCESS) return bytes_from(program.get(), nvrtcGetCUBINSize, nvrtcGetCUBIN);
  const std::string log = bytes_from(program.get(), nvrtcGetProgramLogSize, nvrtcGetProgramLog);
  throw BackendError(
      fmt::format("nvrtcCompileProgram gave {}: {}", nvrtcGetErrorString(status), log.c_str()));
}

Compiler::Compiler(int architecture, const plugin::Host& host)
    : kernel_source::Compiler(host, identity_of(architecture)), architecture_(architecture) {}

cudaKernel_t Compiler::kernel(const std::string& source, const std::string& entry) {
  const auto& library = *static_cast<const Library*>(program(source, entry));
  return create("cudaLibraryGetKernel", cudaLibraryGetKernel, library.handle.get(), entry.c_str());
}

Compiler::Program Compiler::compile(const std::string& source) const {
  return std::make_shared<Library>(compile_to_cubin(source, architecture_));
}

Compiler::Program Compiler::load(const std::string& binary) const {
  try {
    return std::make_shared<Library>(binary);
  } catch (const BackendError&) {
    return nullptr;
  }
}

std::string Compiler::binary_of(void* program) const {
  return static_cast<const Library*>(program)->cubin;
}

}  // namespace graft::cuda
