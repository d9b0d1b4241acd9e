#pragma once

#include <graft/plugin/implements.hpp>
#include <utility>

#include "loops/range.hpp"

namespace graft::native {

inline constexpr Index kCacheLine = 64;

/// Rounds up to an odd number of cache lines, a stride that spreads over all of a cache's sets.
constexpr Index in_odd_lines(Index bytes) {
  return (divide_up(bytes, kCacheLine) | 1) * kCacheLine;
}

/// How far apart to put threads' slots of this size. A prefetcher runs on to the end of a page, and
/// would keep taking lines from the thread that writes the next slot.
constexpr Index slot_pitch(Index bytes) {
  constexpr Index kPage = 4096;
  return bytes == 0 ? 0 : bytes + kPage;
}

/// How far past its end a loop with this stride has lines prefetched, as measured on Zen 5. A slot
/// with long strides ends in so wide a gap, which is never touched.
constexpr Index prefetch_reach(Index stride_bytes) {
  // Those of a 3 x 3 filter gradient fit. Longer ones come with so much work that a few stolen
  // lines do not show.
  constexpr Index kLongestStride = 16 << 10;
  return 16 * std::min(stride_bytes, kLongestStride);
}

constexpr Index slots_bytes(Index bytes, Index slots) {
  return (slots - 1) * slot_pitch(bytes) + bytes;
}

/// Lays out the parts of a workspace, each on cache lines of its own.
class WorkspaceLayout {
 public:
  /// Returns the part's offset in bytes.
  Index reserve(Index bytes) { return std::exchange(size_, size_ + round_up(bytes, kCacheLine)); }
  Index size() const { return size_; }

 private:
  Index size_ = 0;
};

inline std::byte* workspace_of(const plugin::Call& call) {
  return plugin::address_of<std::byte>(call.workspace);
}

inline Index bytes_of(DType dtype) { return static_cast<Index>(size_of(dtype)); }

/// An address as a plan's operand. Plans write only to their outputs, so it may be const.
inline graft_buffer buffer_at(const void* address) { return {const_cast<void*>(address), 0}; }

}  // namespace graft::native
