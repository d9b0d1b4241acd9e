#pragma once

#include "node.hpp"

namespace graft::detail {

/// Some positions along one axis.
struct Cut {
  std::int64_t axis;
  Slice positions;
};

/// Such as "2:5 of axis 1".
std::string describe(const Cut& cut);

Array cut_out(const Array& x, const Cut& cut);

/// An array, and the part of a larger one that it fills.
struct Piece {
  Array values;
  std::vector<Cut> place;
};

/// The pieces must cover the shape, and only a literal may be covered by a later one.
Array assemble(const std::vector<Piece>& pieces, const Shape& shape);

/// If the array is its second input amid zeros, at consecutive positions: where that lies.
std::optional<Cut> embedding_of(const Array& array);

}  // namespace graft::detail
