#pragma once

#include <graft/io.hpp>
#include <graft/nn.hpp>

#include "sdk/graph/fixtures.hpp"

namespace graft::test {

/// The elements of evaluated arrays, end to end.
inline Doubles elements_of(const std::vector<Array>& arrays) {
  Doubles all;
  for (const Array& array : arrays) {
    const Doubles part = io::convert(array.tensor(), DType::f64).to_vector<double>();
    all.insert(all.end(), part.begin(), part.end());
  }
  return all;
}

/// Every variable, and all that the optimiser remembers.
inline Doubles state_of(const nn::Trainer& trainer) {
  return elements_of(detail::leaves_of(trainer.state().variables));
}

/// Has all that makes a step depend on more than its batch: buffers and random numbers.
inline nn::Layer noisy_layers() {
  return nn::sequence({nn::dense(4, {.bias = false}), nn::batch_norm(), nn::tanh(),
                       nn::dropout(0.25), nn::dense(3)});
}

/// Float64 [count, 5], in three classes. The values are the same with every standard library.
inline nn::Dataset waves(std::int64_t count) {
  Doubles inputs;
  std::vector<int> labels;
  for (int i = 0; i < count * 5; ++i) {
    inputs.push_back(std::sin(i * i));
    if (i % 5 == 0) labels.push_back(i % 3);
  }
  return {Tensor::from<double>({count, 5}, inputs), Tensor::from<int>({count}, labels)};
}

inline nn::Trainer noisy_trainer(const Runtime& runtime, std::uint64_t seed = 1) {
  return {runtime,
          nn::Network(noisy_layers(), waves(1).inputs(), seed),
          nn::cross_entropy,
          nn::adam({.learning_rate = 0.05, .epsilon = 1e-4}),
          {.schedule = nn::exponential_decay(5, 0.5), .clip_norm = 0.5, .seed = seed}};
}

}  // namespace graft::test
