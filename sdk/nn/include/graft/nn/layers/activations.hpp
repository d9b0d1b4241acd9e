#pragma once

#include <graft/nn/layer.hpp>

namespace graft::nn {

Layer relu();
/// x above zero, and `slope` x elsewhere.
Layer leaky_relu(double slope = 0.01);
/// x above zero, and `alpha` (exp(x) - 1) elsewhere.
Layer elu(double alpha = 1);
/// x times the normal distribution function at x, by erf and not by tanh.
Layer gelu();
Layer tanh();
Layer sigmoid();
/// sin(`frequency` x).
Layer sinusoid(double frequency = 1);
Layer softmax(std::int64_t axis = -1);
Layer log_softmax(std::int64_t axis = -1);

/// In training, zeroes each element with this probability and scales the rest to keep the mean.
Layer dropout(double probability = 0.5);

}  // namespace graft::nn
