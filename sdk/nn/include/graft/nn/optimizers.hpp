// The rules, their defaults and the names of what they remember are PyTorch's.
#pragma once

#include <functional>
#include <graft/graph/array.hpp>

namespace graft::nn {

/// A parameter, and what an optimiser remembers of it.
struct Trained {
  Array value;
  std::vector<Array> memory{};
};

/// A rule for updating parameters, written once against Array.
struct Optimizer {
  /// A checkpoint that another rule wrote is refused.
  std::string name;
  /// The arrays that it remembers for each parameter. They have its shape, and start at zero.
  std::vector<std::string> memory;
  /// The numbers that change from step to step. Steps count from 1, and `factor` is the schedule's.
  /// They reach `update` as arguments of the compiled step, so a change costs no recompile.
  std::function<std::vector<double>(std::int64_t step, double factor)> coefficients;
  std::function<Trained(const Trained& parameter, const Array& gradient,
                        std::span<const Array> coefficients)>
      update;
};

struct SgdOptions {
  double learning_rate = 1e-3;
  double momentum = 0;
  bool nesterov = false;
  double weight_decay = 0;  ///< L2: this much of a parameter is added to its gradient.
};

/// Stochastic gradient descent.
Optimizer sgd(const SgdOptions& options = {});

struct AdamOptions {
  double learning_rate = 1e-3;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  /// By default 0 for `adam` and 0.01 for `adamw`.
  std::optional<double> weight_decay{};
};

/// Kingma and Ba's Adam, with bias correction. Its weight decay is L2.
Optimizer adam(const AdamOptions& options = {});

/// Loshchilov and Hutter's AdamW, whose weight decay shrinks parameters apart from the gradient.
Optimizer adamw(const AdamOptions& options = {});

}  // namespace graft::nn
