#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <new>
#include <vector>

namespace graft::scalar::detail {

inline constexpr std::size_t kHugePage = std::size_t{2} << 20;

/// Huge pages make the first touch of fresh memory several times cheaper.
inline void prefer_huge_pages(void* start, std::size_t bytes) {
  if (std::align(kHugePage, kHugePage, start, bytes) == nullptr) return;
  madvise(start, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
}

/// Memory that is handed out in order, never moves, and is used again after `clear`.
class Arena {
 public:
  /// Uninitialised room for objects that need no destructor.
  template <class U>
  U* allocate(std::size_t count) {
    static_assert(std::is_trivially_destructible_v<U> && alignof(U) <= kAlignment);
    const std::size_t bytes = round_up(count * sizeof(U), kAlignment);
    if (bytes > room_) move_to_chunk_of(bytes);
    void* start = next_;
    next_ += bytes;
    room_ -= bytes;
    return static_cast<U*>(start);
  }

  void clear() {
    used_chunks_ = 0;
    room_ = 0;
  }

 private:
  static constexpr std::size_t kAlignment = alignof(std::max_align_t);
  static constexpr std::size_t kFirstChunk = std::size_t{256} << 10;
  /// Doubling stops here, since the kernel refuses one mapping that is larger than its memory.
  static constexpr std::size_t kLongestStep = std::size_t{256} << 20;

  struct Unmap {
    std::size_t bytes;
    void operator()(std::byte* start) const { munmap(start, bytes); }
  };
  using Chunk = std::unique_ptr<std::byte, Unmap>;

  static std::size_t round_up(std::size_t bytes, std::size_t unit) {
    return (bytes + unit - 1) / unit * unit;
  }

  /// Only the pages that are touched take memory.
  static Chunk map(std::size_t bytes) {
    if (bytes > kFirstChunk) bytes = round_up(bytes, kHugePage) + kHugePage;
    void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) throw std::bad_alloc();
    prefer_huge_pages(start, bytes);
    return {static_cast<std::byte*>(start), Unmap{bytes}};
  }

  /// A chunk that is too small gives way to one at least twice its size, so that work of any sizes
  /// in any order settles on a few chunks.
  [[gnu::cold, gnu::noinline]] void move_to_chunk_of(std::size_t bytes) {
    if (used_chunks_ == chunks_.size()) {
      const std::size_t doubled = chunks_.empty() ? kFirstChunk : 2 * size_of(chunks_.back());
      chunks_.push_back(map(std::max(bytes, std::min(doubled, kLongestStep))));
    } else if (Chunk& chunk = chunks_[used_chunks_]; size_of(chunk) < bytes) {
      chunk = map(std::max(bytes, 2 * size_of(chunk)));
    }
    const Chunk& chunk = chunks_[used_chunks_++];
    next_ = chunk.get();
    room_ = size_of(chunk);
  }

  static std::size_t size_of(const Chunk& chunk) { return chunk.get_deleter().bytes; }

  std::vector<Chunk> chunks_;
  std::size_t used_chunks_ = 0;
  std::byte* next_ = nullptr;
  std::size_t room_ = 0;
};

}  // namespace graft::scalar::detail
