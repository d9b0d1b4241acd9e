// Whole models, from inputs on the host to outputs there. torch_models.py has written their files.
#include "peers/python.hpp"
#include "rows.hpp"
#include "rows/inference.hpp"

namespace bench {
namespace {

constexpr Inference kModels[] = {{"ResNet-18", "resnet18"},      {"ResNet-18", "resnet18", 16},
                                 {"ResNet-50", "resnet50"},      {"ResNet-50", "resnet50", 16},
                                 {"MobileNetV2", "mobilenetv2"}, {"MiniLM", "minilm", 1, 128},
                                 {"MiniLM", "minilm", 32, 128}};

Runner graft_inference(const graft::Runtime& runtime, const std::filesystem::path& file,
                       std::vector<graft::Tensor> inputs) {
  for (graft::Tensor& input : inputs) {
    input = graft::Array(input).tensor();
  }
  return runner_for(
      [inputs, device = runtime.backends().at(0), run = loaded(runtime, file, inputs)] {
        // Like a new input, it has no copy on the device.
        for (const graft::Tensor& input : inputs) {
          input.drop(device);
        }
        return run();
      });
}

}  // namespace

void add_gpu_model_rows(const Context& context, Rows& rows) {
  if (context.models.empty()) return;
  for (const Inference& work : kModels) {
    const auto set_up = [=, runtime = context.runtime, stem = context.models / work.file] {
      return graft_inference(runtime, stem.string() + ".onnx", work.inputs());
    };
    const auto peer = [&](const std::string& variant) {
      return context.python->contender(
          "PyTorch " + variant, {"torch", work.file, variant, [=] { return work.inputs(); }});
    };
    rows.push_back({.name = work.name(),
                    .graft = {{"Session", set_up}},
                    .peers = {peer("eager"), peer("as a CUDA graph")},
                    .tolerance = kModelTolerance});
  }
}

}  // namespace bench
