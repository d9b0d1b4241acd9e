#pragma once

#include <graft/graph/array.hpp>

namespace graft::detail {

/// The transpose of `take`: an array of `shape`, with each update added to zero at its index.
Array scattered(const Array& updates, const Array& indices, std::int64_t axis, const Shape& shape);

}  // namespace graft::detail
