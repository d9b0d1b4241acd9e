#pragma once

#include <graft/check/trials.hpp>
#include <graft/core/backend.hpp>

#include "random.hpp"

namespace graft::check {

/// A trial's inputs, drawn once and shared by the cases that lay them out in different ways.
struct Sample {
  /// With `broadcast`, each input that is only read repeats along some of its axes.
  Sample(const Trials::Entry& entry, Random random, bool broadcast);

  /// An input with its full shape.
  Tensor input(std::size_t operand) const {
    return stored[operand].broadcast_to(trial->operands[operand].shape);
  }

  const Trials::Entry* trial;
  bool is_broadcast;
  /// By operand, contiguous and not yet broadcast. One that is overwritten is unwritten.
  std::vector<Tensor> stored;
};

/// What the reference makes of a sample.
struct Answer {
  /// Throws UnsupportedError if the reference declines.
  Answer(const Sample& sample, const Backend& reference);

  /// By operand: the inputs, with the results in the place of the outputs.
  std::vector<Tensor> operands;
  /// Accuracy::magnitude, or empty.
  Reals magnitude;
};

}  // namespace graft::check
