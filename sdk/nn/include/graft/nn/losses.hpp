#pragma once

#include <graft/graph/array.hpp>

namespace graft::nn {

/// The mean of -log softmax(logits)[label], for logits [..., classes] and integer labels [...].
/// NaN if a label is no class.
Array cross_entropy(const Array& logits, const Array& labels);

}  // namespace graft::nn
