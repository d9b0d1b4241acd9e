// Each loss is a mean, and is NaN if a target is impossible, so that training stops there.
#pragma once

#include <functional>
#include <graft/graph/array.hpp>

namespace graft::nn {

/// One float from a network's outputs and the targets: a mean in which each example of the batch
/// has the same weight.
using Loss = std::function<Array(const Array& outputs, const Array& targets)>;

/// -log softmax(logits)[label], for logits [..., classes]. The targets are integer labels [...], or
/// floats [..., classes] with each class's probability.
Array cross_entropy(const Array& logits, const Array& targets);

/// Likewise for the outputs of `log_softmax`.
Array negative_log_likelihood(const Array& log_probabilities, const Array& targets);

// For the rest, targets have the outputs' shape, or lack only a last axis of extent 1. They take on
// the outputs' dtype.

/// -log of the probability that sigmoid(logits) gives to targets from 0 to 1. It is exact for any
/// finite logit, so prefer it to a sigmoid and the next.
Array binary_cross_entropy_with_logits(const Array& logits, const Array& targets);

/// Likewise for outputs from 0 to 1. The logarithm of zero counts as -100.
Array binary_cross_entropy(const Array& probabilities, const Array& targets);

Array squared_error(const Array& outputs, const Array& targets);

}  // namespace graft::nn
