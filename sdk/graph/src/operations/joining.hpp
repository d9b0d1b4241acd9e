#pragma once

#include "node.hpp"

namespace graft::detail {

/// Some positions along one axis.
struct Cut {
  std::int64_t axis;
  Slice positions;
};

Array cut_out(const Array& x, const Cut& cut);

/// An array, and the part of a larger one that it fills.
struct Piece {
  Array values;
  std::vector<Cut> place;
};

/// The pieces must cover the shape, and only a literal may be covered by a later one.
Array assemble(const std::vector<Piece>& pieces, const Shape& shape);

}  // namespace graft::detail
