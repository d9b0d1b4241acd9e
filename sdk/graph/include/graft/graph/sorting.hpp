// Order along an axis. Equal elements keep their order, and NaN counts as the largest.
#pragma once

#include <graft/graph/array.hpp>

namespace graft {

Array sort(const Array& x, std::int64_t axis = -1, bool descending = false);
/// The int64 positions from which `sort` takes its elements.
Array argsort(const Array& x, std::int64_t axis = -1, bool descending = false);

struct Top {
  Array values;
  Array positions;
};

/// The `k` largest elements, or the smallest, with the best first.
Top top_k(const Array& x, std::int64_t k, std::int64_t axis = -1, bool largest = true);

}  // namespace graft
