#pragma once

#include <graft/graph/array.hpp>

namespace graft::onnx::detail {

/// The int64 positions of the first `count` elements of each row of a matrix, were it sorted. Equal
/// elements keep their order, and NaN counts as the largest.
Array first_in_order(const Array& rows, std::int64_t count, bool descending);

}  // namespace graft::onnx::detail
