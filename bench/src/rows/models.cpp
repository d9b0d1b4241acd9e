// Pretrained ONNX models beside ONNX Runtime. A row's first call loads the model, so its time and
// peak memory are those of starting from the file.
#include <fmt/format.h>

#include <graft/io.hpp>
#include <graft/onnx.hpp>
#include <random>
#include <set>

#include "peers/python.hpp"
#include "process.hpp"
#include "support/scratch.hpp"

namespace bench {
namespace {

namespace onnx = graft::onnx;
using Tensors = std::vector<graft::Tensor>;

using Loader = onnx::Model (*)(const std::filesystem::path&);

constexpr double kTolerance = 1e-4;

struct Case {
  const char* title;
  const char* file;
  std::int64_t batch = 1;
  std::int64_t tokens = 0;  ///< Zero for a model of images.
};

constexpr Case kCases[] = {{"ResNet-18", "resnet18"},   {"ResNet-18", "resnet18", 16},
                           {"ResNet-50", "resnet50"},   {"MobileNetV2", "mobilenetv2"},
                           {"MiniLM", "minilm", 1, 16}, {"MiniLM", "minilm", 1, 128},
                           {"ViT-B/16", "vit"},         {"distilgpt2", "distilgpt2", 1, 64}};

/// An image, or token ids and their mask.
Tensors inputs_for(const Case& work) {
  if (work.tokens == 0) return {random_tensor({work.batch, 3, 224, 224}, 1)};
  std::minstd_rand random;
  const graft::Tensor ids(graft::DType::i64, {work.batch, work.tokens});
  for (std::int64_t& id : ids.overwrite<std::int64_t>()) {
    id = 1000 + static_cast<std::int64_t>(random() % 19000);
  }
  const graft::Tensor mask = graft::Tensor::like(ids);
  std::ranges::fill(mask.overwrite<std::int64_t>(), 1);
  return {ids, mask};
}

/// Loads the model, and gives a function that runs it and returns its output.
std::function<graft::Array()> loaded(const graft::Runtime& runtime,
                                     const std::filesystem::path& file, const Tensors& tensors,
                                     Loader load = onnx::Model::open) {
  const onnx::Model model = load(file);
  onnx::NamedArrays inputs;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    inputs.emplace(model.inputs()[i].name, graft::Array(tensors[i]));
  }
  return [session = onnx::Session(runtime, model), inputs] {
    return session.run(inputs).begin()->second;
  };
}

Runner runner_for(const std::function<graft::Array()>& run) {
  return {timed([run] { run().tensor().read_bytes(); }), [run] {
            return graft::io::convert(run().tensor(), graft::DType::f32).to_vector<float>();
          }};
}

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
                                 const Case& work) {
  const auto peer = [&](const char* name, const char* ending) {
    return context.python->contender(
        name, {"onnxruntime", what, stem + ending, [=] { return inputs_for(work); }});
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
                    .tolerance = kTolerance});
  }
}

}  // namespace

void add_model_rows(const Context& context, Rows& rows) {
  const std::filesystem::path& folder = context.models;
  if (folder.empty()) return;
  for (const Case& work : kCases) {
    const std::string stem = folder / work.file;
    const auto set_up = [=, runtime = context.runtime] {
      return runner_for(loaded(runtime, stem + ".onnx", inputs_for(work)));
    };
    const std::string length = work.tokens > 0 ? fmt::format(", {} tokens", work.tokens) : "";
    rows.push_back({.name = fmt::format("ONNX {}, batch {}{}", work.title, work.batch, length),
                    .graft = {{"Session", set_up}},
                    .peers = peers_for(context, stem, "infer", work),
                    .tolerance = kTolerance});
  }
  for (const Case& work : {kCases[0], kCases[5]}) {
    const std::string stem = folder / work.file;
    // With a new runtime each time, as ONNX Runtime starts its threads for each session.
    const auto starting = [=, config = context.config, inputs = inputs_for(work)](Loader load) {
      return [=] {
        return runner_for(
            [=] { return loaded(graft::Runtime(config), stem + ".onnx", inputs, load)(); });
      };
    };
    const auto command = [=] { return command_runner(context, stem + ".onnx", inputs_for(work)); };
    rows.push_back({.name = fmt::format("ONNX {}, load and first result", work.title),
                    .graft = {{"open", starting(onnx::Model::open)},
                              {"load", starting(onnx::Model::load)},
                              {"graft run", command}},
                    .peers = peers_for(context, stem, "start", work),
                    .tolerance = kTolerance});
  }
  add_operator_rows(context, rows);
}

}  // namespace bench
