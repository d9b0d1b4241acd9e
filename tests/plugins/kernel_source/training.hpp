#pragma once

#include <graft/nn.hpp>

#include "sdk/graph/fixtures.hpp"

namespace graft::test {

/// The loss at each step of a small CNN, with four steps to an epoch.
inline Doubles loss_curve(const Runtime& runtime, int epochs = 10) {
  std::mt19937 random(1);
  const Array images = cast(random_array({64, 1, 10, 10}, random), DType::f32);
  const Array labels = cast(sum(images, {1, 2, 3}) < 0, DType::u8);
  const Runtime host = runtime_on({"native"});
  const nn::Dataset data(evaluate(host, images).tensor(), evaluate(host, labels).tensor());
  const nn::Layer layers = nn::sequence({nn::conv(4, 3), nn::max_pool(2), relu, nn::conv(6, 2),
                                         nn::flatten(), nn::dense(8), sigmoid, nn::dense(2)});
  nn::Trainer trainer(runtime, nn::Network(layers, data.inputs()), nn::cross_entropy,
                      nn::adam({.learning_rate = 0.02}));
  Doubles losses;
  for (int epoch = 0; epoch < epochs; ++epoch) {
    for (const nn::Batch& batch : data.shuffled(16, epoch)) {
      losses.push_back(trainer.step(batch));
    }
  }
  return losses;
}

}  // namespace graft::test
