#pragma once

#include "machine.hpp"
#include "product/contraction.hpp"

namespace graft::native {

/// A nest whose innermost axis, a run of consecutive elements, is walked a vector at a time.
struct VectorNest {
  Nest nest{};
  Index run = 1, lanes = 1;
  /// Whether a run's ragged end is reached by stepping back, so that a whole vector can be loaded.
  bool steps_back = false;

  static VectorNest of_vectors(Nest elements, Index lanes, bool steps_back);
  static VectorNest of_elements(Nest elements) { return {std::move(elements)}; }

  Index count() const { return volume(nest); }
  Index ragged_lanes() const { return run % lanes; }

  /// Calls `visit(place)` for a range of the vectors.
  template <class Visit>
  void for_each(Range range, Visit visit) const {
    const auto whole = static_cast<std::int32_t>(lanes);
    const auto ragged = static_cast<std::int32_t>(ragged_lanes());
    const Index ragged_turn = ragged == 0 ? -1 : run / lanes;
    const std::int32_t skip = steps_back ? whole - ragged : 0;
    for_each_position(nest, range, [&](const Offsets& at, Index turn) {
      visit(turn == ragged_turn ? Place{at[kA] - skip, at[kB] - skip, at[kC] - skip, skip, ragged}
                                : Place{at[kA], at[kB], at[kC], 0, whole});
    });
  }
};

/// One way to lay a contraction on register tiles. It depends on the problem and the CPU, and never
/// on the number of threads, since it settles the order of each sum.
struct Mapping {
  static constexpr Index kMostSplits = 16;

  Form form = Form::outer;
  bool swapped =
      false;  ///< Whether the contraction's a is the tile's b. Strides here are the tile's.
  bool packs_b = false;
  /// Whether tiles write dense partial results, from which `outputs` then makes c.
  bool stages_c = false;
  Nest outputs{};  ///< c's axes, with the partial results' strides in the place of a's.

  Nest batch{}, rows{};
  VectorNest columns{}, depth{};
  Nest b_columns{};  ///< If b is packed: the columns element by element.

  Index tile_rows = 1, tile_columns = 1, tall_strips = 1;
  Index splits = 1;  ///< How many partial sums the depth is cut into, for threads to share.
  double cycles = 0;

  /// The first row of a strip of tiles. Their heights differ by at most one, the tall ones first.
  Index first_row(Index strip) const {
    return strip * (tile_rows - 1) + std::min(strip, tall_strips);
  }

  Index height(Index strip) const { return strip < tall_strips ? tile_rows : tile_rows - 1; }

  /// Whether an operand's steps lie so far apart that they crowd into few sets of the cache.
  bool has_far_steps(std::size_t operand, Index element_bytes) const;
  /// Whether b is packed from a plain matrix, in which each step is a run of all the columns.
  bool has_rows_of_b() const {
    return depth.nest.size() == 1 && columns.nest.size() == 1 && b_columns.size() == 1 &&
           b_columns[0].strides[kB] == 1;
  }
  /// The batch without the axes along which b repeats.
  Nest b_batch() const;
};

/// The cheapest mapping, by a rough count of cycles.
Mapping choose_mapping(const Contraction& contraction, const Machine& machine);

}  // namespace graft::native
