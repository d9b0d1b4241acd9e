// libFuzzer's entry to the reader that GRAFT_FUZZ_READER names. A reader may throw graft::Error;
// any other exception, a crash, a hang or a huge allocation is a finding.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <graft/core/config.hpp>
#include <graft/io.hpp>
#include <graft/onnx.hpp>

namespace {

using namespace graft;

/// A file in memory, with these contents.
std::filesystem::path file_of(std::string_view bytes) {
  static const int file = memfd_create("input", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, bytes.data(), bytes.size(), 0) < 0) std::abort();
  return std::filesystem::path("/proc/self/fd") / std::to_string(file);
}

/// Loads a model and builds its graph, which is where its operators' attributes are read.
void trace_model(std::string_view bytes) {
  const onnx::Model model = onnx::Model::from_bytes(std::as_bytes(std::span(bytes)));
  std::vector<Array> inputs;
  for (const onnx::Port& port : model.inputs()) {
    Shape shape;
    for (const onnx::Dimension& axis : port.shape.value_or(std::vector<onnx::Dimension>{})) {
      shape.push_back(axis.size.value_or(2));
    }
    inputs.push_back(placeholder(port.dtype, shape));
  }
  model(inputs);
}

void read_as(std::string_view format, std::string_view bytes) {
  if (format == "config") {
    Config::parse(bytes, "graft.ini");
  } else if (format == "idx") {
    io::read_idx(file_of(bytes));
  } else if (format == "npy") {
    io::convert(io::read_npy(file_of(bytes)), DType::f16);
  } else if (format == "onnx") {
    trace_model(bytes);
  } else if (format == "safetensors") {
    io::read_safetensors(file_of(bytes));
  } else {
    throw std::invalid_argument("GRAFT_FUZZ_READER names no reader");
  }
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const char* const format =
      std::getenv("GRAFT_FUZZ_READER");  // NOLINT(concurrency-mt-unsafe)
  try {
    read_as(format ? format : "", {reinterpret_cast<const char*>(data), size});
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
