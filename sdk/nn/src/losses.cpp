#include "labels.hpp"

#include <graft/graph/activations.hpp>
#include <graft/graph/elementwise.hpp>
#include <graft/graph/reductions.hpp>
#include <graft/graph/views.hpp>
#include <graft/nn/losses.hpp>
#include <limits>

namespace graft::nn {

Array class_numbers(const Array& logits, const Array& labels) {
  if (!is_integer(labels.dtype()) || logits.rank() == 0 ||
      labels.shape() != logits.shape().subrange(0, logits.rank() - 1)) {
    throw ShapeError("logits [..., classes] need integer labels [...]; got " + to_string(logits) +
                     " and " + to_string(labels));
  }
  return cast(labels, DType::i64);
}

Array cross_entropy(const Array& logits, const Array& labels) {
  const Array label = expand_dims(class_numbers(logits, labels), -1);
  const std::int64_t classes = logits.extent(-1);
  const Array scores = log_softmax(logits);
  const Array elsewhere = where((label >= 0) & (label < classes), zeros({}, scores.dtype()),
                                std::numeric_limits<double>::quiet_NaN());
  return sum(where(label == arange(classes), scores, elsewhere)) / -labels.size();
}

}  // namespace graft::nn
