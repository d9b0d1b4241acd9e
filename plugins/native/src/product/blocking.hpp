#pragma once

#include "product/mapping.hpp"

namespace graft::native {

/// How a mapping is cut up for the caches and for threads. A strip of a stays in the first cache
/// while a block of b streams past it from the second.
struct Blocking {
  static constexpr Index kMaxSteps = 768, kMaxRows = 512, kMaxVectors = 256;
  /// Enough strips of a that packing them uses whole cache lines.
  static constexpr Index kPackedStrips = 8;

  enum class Packing {
    none,
    by_block,   ///< By the task that uses the block, just before.
    each_call,  ///< All of b before any task, because many of them read it.
    once,       ///< All of b, by the host's request.
  };

  Blocking(const Mapping& mapping, const Contraction& contraction, const Machine& machine);

  Index task_count() const { return splits * batch_parts * row_parts * column_parts; }
  bool packs_whole_b() const { return packing == Packing::each_call || packing == Packing::once; }
  Range steps_of(Index depth_block) const {
    return Range{0, step_count}.piece(depth_block * block_steps, block_steps);
  }
  /// Where a block starts in a matrix of b that is packed whole.
  Index packed_offset(Index tile, Index depth_block) const {
    return (depth_block * tile_count + tile) * b_panel;
  }

  Index strip_count, tile_count, step_count, depth_blocks;  ///< In all.
  Index block_strips, block_tiles, block_steps;             ///< In one block.
  Packing packing = Packing::none;
  /// Whether it is a panel of b that stays in the first cache, while a block's strips pass it.
  bool holds_b;
  bool packs_a, prefetches_c;
  /// Whether rows are so short that each vector takes several, and no tile runs.
  bool has_narrow_rows = false;
  /// Whether a block's first strip packs it, with stores that the multiplications hide.
  bool first_strip_packs = false;
  bool fetches_rows_of_b;  ///< Whether tiles fetch what the next block will pack.
  Index a_panel, b_panel;  ///< The elements in one packed strip, and in one packed column of tiles.
  Index c_lead = 0, stream_lead = 0;  ///< As in a Strip.
  Index matrix_group = 1;  ///< How many matrices, each a tile wide, one strip passes through.
  /// A thread takes so many consecutive tasks, forwards and backwards in alternate calls. Weights
  /// that just outgrow its cache are then met first where the last call left them.
  Index sweep_tasks = 1;
  Index splits, batch_parts = 1, row_parts = 1, column_parts = 1;

 private:
  void size_blocks(const Mapping& mapping, bool constant_b, const FloatRoutines& floats,
                   const Machine& machine);
  void arrange_strips(const Mapping& mapping, const FloatRoutines& floats, const Machine& machine);
  void group_matrices(const Mapping& mapping, const FloatRoutines& floats, const Machine& machine);
  void lead_stores(const Mapping& mapping, const Contraction& contraction, const Machine& machine);
  void lead_stream(const Mapping& mapping, const FloatRoutines& floats, const Machine& machine);
  void share_out(const Mapping& mapping, const Contraction& contraction, const Machine& machine);
};

}  // namespace graft::native
