// Trains a CNN on Fashion-MNIST, on whichever backends the config names.
#include <cstdio>
#include <graft/command_line.hpp>
#include <graft/io.hpp>

#include "network.hpp"

namespace {

namespace nn = graft::nn;

nn::Dataset load(const std::filesystem::path& folder, const std::string& part) {
  const auto read = [&](const std::string& name) {
    const std::filesystem::path plain = folder / (part + name);
    return graft::io::read_idx(exists(plain) ? plain.string() : plain.string() + ".gz");
  };
  graft::Tensor images = read("-images-idx3-ubyte");
  return {std::move(images), read("-labels-idx1-ubyte")};
}

int train(graft::CommandLine& line) {
  const auto& epochs = line.integer("epochs", 5, "passes over the training images");
  const auto& batch_size = line.integer("batch", 64, "images in each step");
  const auto& data =
      line.path("data", "/usr/share/datasets/fashion-mnist", "a folder of MNIST's four IDX files");
  line.parse();

  const graft::Runtime runtime{line.config()};
  const nn::Dataset training = load(data, "train");
  const nn::Dataset test = load(data, "t10k");
  nn::Trainer trainer(runtime, nn::Network(mnist_network(), training.inputs()), nn::cross_entropy,
                      nn::adam({.learning_rate = 3e-3}));

  double seconds = 0;
  double loss = 0;
  double accuracy = 0;
  for (std::int64_t epoch = 1; epoch <= epochs; ++epoch) {
    const std::string title = "epoch " + std::to_string(epoch) + "/" + std::to_string(epochs);
    {
      nn::Progress progress(title, training.size());
      for (const nn::Batch& batch : training.shuffled(batch_size, epoch)) {
        progress.advance(batch.inputs.extent(0), trainer.step(batch));
      }
      seconds += progress.seconds();
      loss = progress.mean_loss();
    }
    accuracy = nn::accuracy(runtime, trainer.network(), test);
    std::fprintf(stderr, "%s  loss %.4f  test accuracy %.2f%%\n", title.c_str(), loss,
                 100 * accuracy);
  }

  const double rate = static_cast<double>(epochs * training.size()) / seconds;
  if (line.json()) {
    graft::print_json({{"test_accuracy", accuracy}, {"samples_per_second", rate}, {"loss", loss}});
  } else {
    std::printf("Test accuracy %.2f%%, trained at %.0f samples a second.\n", 100 * accuracy, rate);
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  return graft::run_program({"graft-mnist", "Trains a CNN on Fashion-MNIST.", train}, argc, argv);
}
