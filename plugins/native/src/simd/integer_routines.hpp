// The innermost loops of IntegerGemm. A quad is four bytes along the sum, which one lane multiplies
// by four others and adds up.
#pragma once

#include "simd/routines.hpp"

namespace graft::native {

inline constexpr Index kQuad = 4;

inline constexpr Index kMaxIntegerRows = 6;

/// Some rows of a times one panel of b, which lies as [quad][column]. If the depth is no multiple
/// of four, the last quad steps back, and the panel has zeros for the terms that it repeats.
struct IntegerTile {
  const std::uint8_t* a;
  const std::uint32_t* panel;
  std::int32_t* c;
  const std::byte* ahead;  ///< A cache line of this is fetched at each quad.
  Index depth;             ///< At least kQuad. It is also the stride of a's rows.
  Index columns, c_stride;
};

struct IntegerRoutines {
  Index panel_width;
  /// Joins four rows of b into quads.
  void (*interleave)(std::uint32_t* quads, const std::uint8_t* first_row, Index row_stride,
                     Index columns);
  Index tile_rows;
  /// For each height from 1 to `tile_rows`.
  std::array<void (*)(const IntegerTile& tile), kMaxIntegerRows> tiles;
};

}  // namespace graft::native
