// Pretrained ONNX models beside ONNX Runtime. A row's first call loads the model, so its time and
// peak memory are those of starting from the file.
#include <fmt/format.h>

#include <graft/io.hpp>
#include <set>

#include "peers/python.hpp"
#include "process.hpp"
#include "rows/inference.hpp"
#include "support/scratch.hpp"

namespace bench {
namespace {

namespace onnx = graft::onnx;
using Tensors = std::vector<graft::Tensor>;

constexpr Inference kCases[] = {{"ResNet-18", "resnet18"},   {"ResNet-18", "resnet18", 16},
                                {"ResNet-50", "resnet50"},   {"MobileNetV2", "mobilenetv2"},
                                {"MiniLM", "minilm", 1, 16}, {"MiniLM", "minilm", 1, 128},
                                {"ViT-B/16", "vit"},         {"distilgpt2", "distilgpt2", 1, 64}};

/// `graft run` as a whole process: it starts, reads the files, and writes its result to the disk.
Runner command_runner(const Context& context, const std::string& file, const Tensors& tensors) {
  const auto scratch = std::make_shared<const graft::test::ScratchFolder>();
  const std::filesystem::path output = scratch->path() / "output.npy";
  std::vector<std::string> command{GRAFT_BENCH_COMMAND,
                                   "run",
                                   file,
                                   "--output",
                                   output,
                                   "--threads",
                                   std::to_string(context.config.threads)};
  const onnx::Model model = onnx::Model::open(file);
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const std::filesystem::path input = scratch->path() / fmt::format("{}.npy", i);
    graft::io::write_npy(input, tensors[i]);
    command.insert(command.end(), {"--input", model.inputs()[i].name + "=" + input.string()});
  }
  return {timed([scratch, command] { run_quietly(command); }),
          [output] { return graft::io::read_npy(output).to_vector<float>(); }};
}

/// ONNX Runtime fuses the two exporters' files differently, so it gets both.
std::vector<Contender> peers_for(const Context& context, const std::string& stem, const char* what,
                                 const Inference& work) {
  const auto peer = [&](const char* name, const char* ending) {
    return context.python->contender(
        name, {"onnxruntime", what, stem + ending, [=] { return work.inputs(); }});
  };
  return {peer("ONNX Runtime", ".onnx"), peer("ONNX Runtime, older export", ".torchscript.onnx")};
}

/// A row for each model of one node that export_operators.py has written.
void add_operator_rows(const Context& context, Rows& rows) {
  const std::filesystem::directory_iterator files(context.models / "operators");
  for (const std::filesystem::path& file :
       std::set<std::filesystem::path>(begin(files), end(files))) {
    const auto inputs = [file, runtime = context.runtime] {
      const onnx::Model model = onnx::Model::open(file);
      Tensors tensors;
      for (const onnx::Port& port : model.inputs()) {
        graft::Shape shape;
        for (const onnx::Dimension& axis : port.shape.value()) {
          shape.push_back(axis.size.value());
        }
        const graft::Array x(random_tensor(shape, tensors.size() + 1));
        const graft::Array input = port.dtype == x.dtype() ? x : cast(abs(x) * 127, port.dtype);
        tensors.push_back(graft::evaluate(runtime, input).tensor());
      }
      return tensors;
    };
    const auto set_up = [=, runtime = context.runtime] {
      return runner_for(loaded(runtime, file, inputs()));
    };
    rows.push_back({.name = "ONNX node " + file.stem().string(),
                    .graft = {{"Session", set_up}},
                    .peers = {context.python->contender("ONNX Runtime",
                                                        {"onnxruntime", "infer", file, inputs})},
                    .tolerance = kModelTolerance});
  }
}

}  // namespace

void add_model_rows(const Context& context, Rows& rows) {
  const std::filesystem::path& folder = context.models;
  if (folder.empty()) return;
  for (const Inference& work : kCases) {
    const std::string stem = folder / work.file;
    const auto set_up = [=, runtime = context.runtime] {
      return runner_for(loaded(runtime, stem + ".onnx", work.inputs()));
    };
    rows.push_back({.name = work.name(),
                    .graft = {{"Session", set_up}},
                    .peers = peers_for(context, stem, "infer", work),
                    .tolerance = kModelTolerance});
  }
  for (const Inference& work : {kCases[0], kCases[5]}) {
    const std::string stem = folder / work.file;
    // With a new runtime each time, as ONNX Runtime starts its threads for each session.
    const auto starting = [=, config = context.config, inputs = work.inputs()](Loader load) {
      return [=] {
        return runner_for(
            [=] { return loaded(graft::Runtime(config), stem + ".onnx", inputs, load)(); });
      };
    };
    const auto command = [=] { return command_runner(context, stem + ".onnx", work.inputs()); };
    rows.push_back({.name = fmt::format("ONNX {}, load and first result", work.title),
                    .graft = {{"open", starting(onnx::Model::open)},
                              {"load", starting(onnx::Model::load)},
                              {"graft run", command}},
                    .peers = peers_for(context, stem, "start", work),
                    .tolerance = kModelTolerance});
  }
  add_operator_rows(context, rows);
}

}  // namespace bench
