// Trains a CNN on Fashion-MNIST, on whichever backends the config names. Under mpirun, with mpi
// among them, the processes share each batch.
#include <cmath>
#include <graft/command_line.hpp>
#include <print>

#include "data.hpp"
#include "network.hpp"

namespace {

namespace nn = graft::nn;

void print_results(double accuracy, const nn::EpochReport& total, bool json) {
  const double rate = total.examples > 0 ? static_cast<double>(total.examples) / total.seconds : 0;
  if (json) {
    graft::print_json(
        {{"test_accuracy", accuracy}, {"samples_per_second", rate}, {"loss", total.loss}});
  } else if (total.examples > 0) {
    std::println("Test accuracy {:.2f}%, trained at {:.0f} samples a second.", 100 * accuracy,
                 rate);
  } else {
    std::println("Test accuracy {:.2f}%. The checkpoint has had these epochs.", 100 * accuracy);
  }
}

int train(graft::CommandLine& line) {
  const auto& epochs = line.integer("epochs", 5, "passes over the training images, in all");
  const auto& batch_size = line.integer("batch", 64, "images in each step");
  const auto& data = line.path("data", kFashionMnist, "a folder of MNIST's four IDX files");
  const auto& file =
      line.path("checkpoint", "", "a file to resume from, and to save each epoch to");
  line.parse();

  const graft::Runtime runtime{line.config()};
  const nn::Dataset training = load_mnist(data, "train");
  const nn::Dataset test = load_mnist(data, "t10k");
  // The schedule does not depend on --epochs, so a finished run can be taken further.
  const auto steps_in_epoch = std::ssize(training.batches(batch_size));
  nn::Trainer trainer(runtime, nn::Network(mnist_network(), training.inputs()), nn::cross_entropy,
                      nn::adam({.learning_rate = 3e-3}),
                      {.schedule = nn::step_decay(4 * steps_in_epoch, 0.5)});
  std::optional<nn::Checkpoint> checkpoint;
  if (!file.empty()) checkpoint.emplace(file, trainer);

  nn::EpochReport total{NAN, 0, 0};
  std::optional<double> accuracy;
  while (trainer.position().epochs < epochs) {
    const std::string title =
        "epoch " + std::to_string(trainer.position().epochs + 1) + "/" + std::to_string(epochs);
    const nn::EpochReport epoch =
        trainer.train(training, {.batch_size = batch_size, .title = title});
    total = {epoch.loss, total.examples + epoch.examples, total.seconds + epoch.seconds};
    if (checkpoint) checkpoint->save();
    if (!trainer.leads()) continue;
    accuracy = nn::accuracy(runtime, trainer.network(), test);
    std::println(stderr, "{}  loss {:.4f}  test accuracy {:.2f}%", title, epoch.loss,
                 100 * *accuracy);
  }
  if (!trainer.leads()) return 0;
  print_results(accuracy ? *accuracy : nn::accuracy(runtime, trainer.network(), test), total,
                line.json());
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  return graft::run_program({"graft-mnist", "Trains a CNN on Fashion-MNIST.", train}, argc, argv);
}
