#pragma once

#include <optional>

#include "elementwise/evaluator.hpp"
#include "elementwise/map.hpp"
#include "product/blocking.hpp"

namespace graft::native {

using OptionalEpilogue = std::optional<Problem<Map>>;

/// A Map on a contraction's results: its first input is the sums, and its output is c. Where that
/// pays, it follows the tiles closely and finds the sums in the cache. Otherwise it runs after
/// them.
class Epilogue {
 public:
  /// One task's share of an epilogue that follows the tiles.
  class Follower {
   public:
    Follower(const Epilogue& epilogue, const graft_buffer* operands, std::byte* workspace);

    /// Takes tiles whose sums are complete. It may keep them until more have come.
    void add(Index matrix, Range rows, Range tiles);
    void finish() { evaluate_while(1); }

   private:
    void add(Range elements);
    void evaluate_while(Index least);

    const Epilogue& epilogue_;
    Evaluator evaluator_;
    Range pending_;
  };

  Epilogue(const Problem<Map>& problem, const Mapping& mapping, const Blocking& blocking,
           const Machine& machine);

  bool follows_tiles() const { return follows_tiles_; }
  /// For each thread's follower.
  Index slot_bytes() const { return follows_tiles_ ? map_.schedule().buffer_bytes : 0; }

  /// For `run`.
  std::size_t workspace_bytes() const { return map_.workspace_bytes(); }
  /// Does all of an epilogue that does not follow the tiles. `sums` are the staged ones, or c.
  void run(const graft_buffer* operands, const std::byte* sums, std::byte* workspace) const;

 private:
  /// How many of a row's elements come before a tile.
  Index first_column(Index tile) const;

  MapKernel map_;
  bool follows_tiles_ = false;
  Index row_count_, tile_columns_, lanes_, run_, width_;
  Index box_size_ = 0;
};

}  // namespace graft::native
