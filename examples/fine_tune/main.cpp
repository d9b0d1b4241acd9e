// Fine-tunes an imported classifier of 28 x 28 images, such as the ONNX model zoo's of handwritten
// digits, to tell Fashion-MNIST's ten kinds of clothing apart.
#include <graft/command_line.hpp>
#include <graft/nn.hpp>
#include <graft/onnx.hpp>
#include <print>

#include "../mnist/data.hpp"

namespace {

using namespace graft;

/// The model as a layer whose parameters start as its weights.
nn::Layer as_layer(const onnx::Model& model) {
  return [model](const Array& images, const nn::Scope& scope) {
    std::vector<Array> weights;
    for (const Array& stored : model.weights()) {
      const std::string& name = model.weight_names()[weights.size()];
      scope.adopt({name, nn::Role::trained, stored});
      weights.push_back(scope.parameter(name, stored.dtype(), stored.shape(), {}));
    }
    const onnx::Model tuned = model.with_weights(weights);
    // Through vmap, even a model that was exported for one image at a time takes a batch.
    const auto classify = [&](const Array& image) {
      return reshape(tuned({reshape(image, {1, 1, 28, 28})})[0], {-1});
    };
    return vmap(classify)(cast(images, DType::f32) / 255);
  };
}

int fine_tune(CommandLine& line) {
  const auto& file = line.argument("MODEL", "an ONNX file from [1,1,28,28] to ten scores");
  const auto& epochs = line.integer("epochs", 1, "passes over the training images");
  const auto& data = line.path("data", kFashionMnist, "a folder of MNIST's four IDX files");
  const auto& output = line.path("output", "", "a safetensors file for the new weights");
  line.parse();
  if (std::error_code absent; equivalent(output, file, absent)) {
    throw UsageError("--output would replace the model; name another file");
  }

  const Runtime runtime{line.config()};
  const nn::Dataset training = load_mnist(data, "train");
  const nn::Dataset test = load_mnist(data, "t10k");
  const nn::Network imported(as_layer(onnx::Model::load(file)), training.inputs());
  nn::Trainer trainer(runtime, imported, nn::cross_entropy, nn::adam({.learning_rate = 3e-3}));
  for (std::int64_t epoch = 1; epoch <= epochs; ++epoch) {
    trainer.train(training, {.title = "epoch " + std::to_string(epoch)});
  }
  if (!output.empty()) nn::save_weights(output, trainer.network());

  const double before = nn::accuracy(runtime, imported, test);
  const double after = nn::accuracy(runtime, trainer.network(), test);
  if (line.json()) {
    print_json({{"accuracy_before", before}, {"test_accuracy", after}});
  } else {
    std::println("Test accuracy {:.2f}%, from {:.2f}% as imported.", 100 * after, 100 * before);
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  return run_program({"graft-fine-tune", "Fine-tunes an ONNX model on Fashion-MNIST.", fine_tune},
                     argc, argv);
}
