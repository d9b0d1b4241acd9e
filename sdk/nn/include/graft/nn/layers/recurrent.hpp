// Layers from [batch, time, features] to [batch, time, size]: the hidden state at each time, which
// starts at zero. They are trained through time, and a Stepper feeds them one time after another.
#pragma once

#include <graft/nn/layer.hpp>

namespace graft::nn {

struct RecurrentOptions {
  std::int64_t layers = 1;     ///< How many are stacked.
  bool bidirectional = false;  ///< Adds `size` more features, from a pass that starts at the end.
  double dropout = 0;          ///< Between stacked layers, in training.
  bool bias = true;
};

enum class Nonlinearity { tanh, relu };

/// Elman's plain recurrent network.
Layer rnn(std::int64_t size, const RecurrentOptions& options = {},
          Nonlinearity nonlinearity = Nonlinearity::tanh);

/// Long short-term memory, with its gates in the order input, forget, cell, output.
Layer lstm(std::int64_t size, const RecurrentOptions& options = {});

/// Gated recurrent units, with their gates in the order reset, update, new.
Layer gru(std::int64_t size, const RecurrentOptions& options = {});

}  // namespace graft::nn
