#pragma once

#include "product/blocking.hpp"

namespace graft::native {

/// One task's part of a contraction. In each of its matrices, it has some strips of some columns of
/// tiles. Where those are few, neighbouring tasks divide one between them, so that all take as
/// long.
class Share {
 public:
  Share(Index task, const Mapping& mapping, const Blocking& blocking);

  /// The first block of tiles, and the one after another. Past the last, that is empty.
  Range first_tiles() const { return tiles_after({0, tiles_.first}); }
  Range tiles_after(Range tiles) const;
  Range strips_of(Range tiles) const {
    return {tiles.first == tiles_.first ? first_strip_ : strips_.first,
            tiles.last == tiles_.last ? last_strip_ : strips_.last};
  }

  Range batch, depth_blocks;
  Index split;

 private:
  Range tiles_, strips_;
  Index first_strip_, last_strip_;  ///< Of the first column of tiles, and past the last's.
  Index block_tiles_;
};

}  // namespace graft::native
