#pragma once

#include <functional>
#include <graft/graph/array.hpp>

namespace graft::nn {

/// A parameter, and what an optimiser remembers of it.
struct Trained {
  Array value;
  std::vector<Array> memory;
};

/// A rule for updating parameters, written once against Array.
struct Optimizer {
  /// How many arrays it remembers for each parameter. They have its shape, and start at zero.
  std::size_t memory = 0;
  /// The numbers that change from step to step, such as a rate. Steps count from 1. They reach
  /// `update` as arguments of the compiled step, so a change costs no recompile.
  std::function<std::vector<double>(std::int64_t step)> coefficients;
  std::function<Trained(const Trained& parameter, const Array& gradient,
                        std::span<const Array> coefficients)>
      update;
};

struct AdamOptions {
  double learning_rate = 1e-3;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
};

/// Kingma and Ba's Adam, with bias correction.
Optimizer adam(const AdamOptions& options = {});

}  // namespace graft::nn
