#include <fmt/format.h>

#include <boost/algorithm/string/predicate.hpp>
#include <graft/io.hpp>

#include "commands.hpp"
#include "json.hpp"
#include "models/workload.hpp"

namespace graft::cli {
namespace {

onnx::Port port_of(const std::string& name, const Array& array) {
  std::vector<onnx::Dimension> axes;
  for (const std::int64_t extent : array.shape()) {
    axes.push_back({extent});
  }
  return {name, array.dtype(), axes};
}

}  // namespace

int run(CommandLine& line) {
  const ModelOptions options(line, ModelOptions::Absent::refused);
  const auto& file =
      line.path("output", "", "a safetensors file for every output, or NAME.npy for the only one");
  line.parse();
  if (file.empty()) throw UsageError("--output is missing: the safetensors or npy file to write");
  const Runtime runtime{line.config()};
  const Workload workload = options.load();
  options.protect_from(file, workload.model, runtime.report().config.file);
  const bool as_npy = boost::iequals(file.extension().string(), ".npy");
  if (const std::size_t count = workload.model.outputs().size(); as_npy && count != 1) {
    throw UsageError(fmt::format(
        "an npy file holds one array, but the model has {} outputs; name a .safetensors file",
        count));
  }

  io::TensorFile stored;
  Json listed = Json::array();
  std::string text;
  for (const auto& [name, array] : onnx::Session(runtime, workload.model).run(workload.inputs)) {
    stored.tensors.emplace(name, array.tensor());
    const std::vector<std::int64_t> shape(array.shape().begin(), array.shape().end());
    listed.push_back({{"name", name}, {"dtype", name_of(array.dtype())}, {"shape", shape}});
    text += to_string(port_of(name, array)) + "\n";
  }
  if (as_npy) {
    io::write_npy(file, stored.tensors.begin()->second);
  } else {
    io::write_safetensors(file, stored);
  }
  if (line.json()) {
    print_document({{"file", file.string()}, {"outputs", listed}});
  } else {
    fmt::print("{}Wrote {}, as {}\n", text, file.string(), as_npy ? "npy" : "safetensors");
  }
  return 0;
}

}  // namespace graft::cli
