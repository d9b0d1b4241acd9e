#pragma once

#include <graft/graph/array.hpp>

namespace graft::nn {

/// The labels as int64. Throws unless there is one integer for each row of the logits.
Array class_numbers(const Array& logits, const Array& labels);

}  // namespace graft::nn
