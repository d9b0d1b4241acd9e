#pragma once

#include <graft/graph/array.hpp>

namespace graft::onnx::detail {

/// The int64 positions that put each row of a matrix in order. Equal elements keep theirs, and NaN
/// counts as the largest.
Array argsort(const Array& rows, bool descending);

}  // namespace graft::onnx::detail
