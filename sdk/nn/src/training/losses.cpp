#include <fmt/format.h>

#include <cmath>
#include <graft/graph/activations.hpp>
#include <graft/graph/elementwise.hpp>
#include <graft/graph/indexing.hpp>
#include <graft/graph/reductions.hpp>
#include <graft/graph/views.hpp>
#include <graft/nn/losses.hpp>
#include <limits>

#include "training/labels.hpp"

namespace graft::nn {
namespace {

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

/// Targets [batch] would broadcast against outputs [batch, 1] to a square, and a wrong loss.
Array like_outputs(const Array& outputs, const Array& targets) {
  const bool lacks_axis =
      targets.rank() + 1 == outputs.rank() && expand_dims(targets, -1).shape() == outputs.shape();
  if (!is_float(outputs.dtype()) || (targets.shape() != outputs.shape() && !lacks_axis)) {
    throw ShapeError("the loss needs float outputs, and targets of their shape; got " +
                     to_string(outputs) + " and " + to_string(targets));
  }
  return cast(reshape(targets, outputs.shape()), outputs.dtype());
}

Array is_probability(const Array& x) { return (x >= 0) & (x <= 1); }

/// Below the smallest normal number, the logarithm's slope would overflow.
Array bounded_log(const Array& x) {
  const Array tiny = x < (x.dtype() == DType::f64 ? std::exp(-100.0) : 0x1p-126);
  return where(tiny, -100, log(where(tiny, 1, x)));
}

Array class_loss(std::string_view name, const Array& scores, const Array& targets) {
  const ClassTargets form = class_targets(name, scores, targets);
  const std::int64_t classes = scores.extent(-1);
  if (form == ClassTargets::probabilities) {
    const Array weights = like_outputs(scores, targets);
    const Array terms = weights * where(weights == 0, 0, scores);
    return sum(where(is_probability(weights), terms, kNaN)) * classes / -scores.size();
  }
  const Array label = expand_dims(cast(targets, DType::i64), -1);
  const Array picked = take_along_axis(scores, label, -1);
  return sum(where((label >= 0) & (label < classes), picked, kNaN)) / -targets.size();
}

}  // namespace

ClassTargets class_targets(std::string_view caller, const Array& outputs, const Array& targets) {
  // A lone class always wins, so the loss would be 0 and the accuracy a count of zeros.
  if (outputs.rank() == 0 || outputs.extent(-1) < 2) {
    throw ShapeError(fmt::format(
        "{} needs an output for each of two or more classes, not {}; for one yes-or-no output, "
        "train with binary_cross_entropy_with_logits and measure with mean_loss",
        caller, to_string(outputs)));
  }
  const Shape rows = outputs.shape().subrange(0, outputs.rank() - 1);
  if (is_integer(targets.dtype()) && targets.shape() == rows) return ClassTargets::labels;
  if (is_float(targets.dtype()) && targets.shape() == outputs.shape()) {
    return ClassTargets::probabilities;
  }
  throw ShapeError(fmt::format(
      "{}: the outputs {} need integer labels {} or float probabilities {}, not {}", caller,
      to_string(outputs), to_string(rows), to_string(outputs.shape()), to_string(targets)));
}

Array cross_entropy(const Array& logits, const Array& targets) {
  return class_loss("cross_entropy", log_softmax(logits), targets);
}

Array negative_log_likelihood(const Array& log_probabilities, const Array& targets) {
  return class_loss("negative_log_likelihood", log_probabilities, targets);
}

Array binary_cross_entropy_with_logits(const Array& logits, const Array& targets) {
  const Array t = like_outputs(logits, targets);
  const Array terms = maximum(logits, 0) - logits * t + log1p(exp(-abs(logits)));
  return mean(where(is_probability(t), terms, kNaN));
}

Array binary_cross_entropy(const Array& probabilities, const Array& targets) {
  const Array& p = probabilities;
  const Array t = like_outputs(p, targets);
  const Array terms = (t - 1) * bounded_log(1 - p) - t * bounded_log(p);
  return mean(where(is_probability(p) & is_probability(t), terms, kNaN));
}

Array squared_error(const Array& outputs, const Array& targets) {
  return mean(square(outputs - like_outputs(outputs, targets)));
}

}  // namespace graft::nn
