#pragma once

#include "product/blocking.hpp"

namespace graft::native {

/// Packs blocks of b. It keeps the last block's offsets, which the next matrix of a batch can often
/// use again, in tables that are small enough for any thread's stack.
class Packer {
 public:
  Packer(const Mapping& mapping, const Blocking& blocking, const FloatRoutines& floats)
      : mapping_(mapping), blocking_(blocking), floats_(floats) {}

  void pack(Range tiles, Index depth_block, std::byte* target, const std::byte* b);

 private:
  /// As wide as most blocks, and enough that a prefetcher finds each row's stream.
  static constexpr Index kMostVectors = 32;

  void list_steps(Index depth_block);
  void list_lanes(Range vectors);

  const Mapping& mapping_;
  const Blocking& blocking_;
  const FloatRoutines& floats_;
  Index listed_depth_block_ = -1, step_count_ = 0;
  Range listed_vectors_;
  Index steps_[Blocking::kMaxSteps];
  Index lanes_[kMostVectors * kMaxLanes];
  Index used_[kMostVectors];
};

}  // namespace graft::native
