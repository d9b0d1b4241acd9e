// Trains the quickstart's CNN on the configured backend and on native, and compares the two.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <graft/command_line.hpp>
#include <random>

#include "mnist/network.hpp"

namespace {

namespace nn = graft::nn;

// Rounding moves two runs apart step by step, so only their first steps can be held close.
constexpr std::int64_t kCloseSteps = 10;
constexpr double kClose = 1e-3;

/// Noise, with a brighter row at a height that tells the class.
nn::Dataset stripes(std::int64_t count) {
  std::minstd_rand random(1);
  const graft::Tensor images(graft::DType::u8, {count, 28, 28});
  const graft::Tensor labels(graft::DType::u8, {count});
  {
    const auto classes = labels.overwrite<std::uint8_t>();
    const auto pixels = images.overwrite<std::uint8_t>();
    std::ranges::generate(classes, [&] { return random() % 10; });
    for (std::size_t i = 0; i < pixels.size(); ++i) {
      const bool is_bright = i / 28 % 28 == 4U + 2 * classes[i / 28 / 28];
      pixels[i] = random() % 128 + (is_bright ? 127 : 0);
    }
  }
  return {images, labels};
}

std::vector<double> losses_on(const graft::Runtime& runtime, const nn::Dataset& data,
                              std::int64_t batch_size) {
  nn::Trainer trainer(runtime, nn::Network(mnist_network(), data.inputs()), nn::cross_entropy,
                      nn::adam({.learning_rate = 3e-3}));
  std::vector<double> losses;
  for (const nn::Batch& batch : data.batches(batch_size)) {
    losses.push_back(trainer.step(batch));
  }
  return losses;
}

int run(graft::CommandLine& line) {
  const auto& steps = line.integer("steps", 200, "steps of training", kCloseSteps);
  const auto& batch_size = line.integer("batch", 64, "images in each step");
  line.parse();

  graft::Config config = line.config();
  bool has_recorded = false;
  config.log = graft::LogLevel::debug;
  config.log_sink = [&](graft::LogLevel level, std::string_view text) {
    has_recorded = has_recorded || text.contains(": recorded ");
    if (level <= graft::LogLevel::warning) fmt::print("{}\n", text);
  };
  const graft::Runtime runtime(config);
  const nn::Dataset data = stripes(steps * batch_size);
  const std::vector<double> actual = losses_on(runtime, data, batch_size);
  const std::vector<double> expected = losses_on(graft::Runtime(graft::Config{}), data, batch_size);

  double difference = 0;
  for (std::int64_t step = 0; step < kCloseSteps; ++step) {
    difference = std::max(difference, std::abs(actual[step] / expected[step] - 1));
  }
  fmt::print("The first {} losses are within {:.1e} of native's.\n", kCloseSteps, difference);
  fmt::print("The loss goes from {:.4f} to {:.4f}, and on native to {:.4f}.\n", actual.front(),
             actual.back(), expected.back());
  fmt::print("The step {}.\n", has_recorded ? "replays as one recording" : "does not replay");
  const bool ends_alike = std::abs(actual.back() / expected.back() - 1) < 0.25;
  return difference < kClose && ends_alike && has_recorded == runtime.backends().at(0).can_record()
             ? 0
             : 1;
}

}  // namespace

int main(int argc, char** argv) {
  return graft::run_program({"graft-gpu-training", "Trains a CNN beside native.", run}, argc, argv);
}
