#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <graft/kernel_source/memory_pool.hpp>
#include <graft/types/error.hpp>

namespace graft::kernel_source {
namespace {

// Drivers hand out nothing finer.
constexpr std::size_t kSmallestBlock = 256;
// Eight sizes to each doubling waste at most an eighth of a block.
constexpr std::size_t kSizesInOctave = 8;
// Libraries and other processes need the device too, so idle blocks keep at most a quarter of it.
constexpr std::size_t kIdleShare = 4;

std::size_t rounded_up(std::size_t bytes) {
  const std::size_t step = std::max(kSmallestBlock, std::bit_floor(bytes) / kSizesInOctave);
  return (bytes + step - 1) / step * step;
}

}  // namespace

void* MemoryPool::allocate(std::size_t bytes) {
  const std::size_t rounded = std::max(bytes, std::min(rounded_up(bytes), source_.largest_block));
  const std::lock_guard lock(mutex_);
  if (const auto found = idle_.lower_bound(bytes);
      found != idle_.end() && found->first <= rounded) {
    auto& node = lent_[found->second];
    node = idle_.extract(found);
    idle_bytes_ -= node.key();
    lent_bytes_ += node.key();
    return node.mapped();
  }
  try {
    return allocate_fresh(rounded);
  } catch (const OutOfMemoryError&) {
    free_idle_blocks();
    return allocate_fresh(bytes);
  }
}

void* MemoryPool::allocate_fresh(std::size_t bytes) {
  // Some drivers promise memory that they lack, and fail only when a kernel touches it.
  if (bytes > source_.capacity - lent_bytes_ - idle_bytes_) {
    throw OutOfMemoryError(fmt::format("cannot allocate {} bytes: {} of the device's {} are in use",
                                       bytes, lent_bytes_, source_.capacity));
  }
  void* block = source_.allocate(bytes);
  lent_[block] = idle_.extract(idle_.emplace(bytes, block));
  lent_bytes_ += bytes;
  return block;
}

void MemoryPool::release(void* block) noexcept {
  const std::lock_guard lock(mutex_);
  Blocks::node_type node = std::move(lent_.extract(block).mapped());
  lent_bytes_ -= node.key();
  if (idle_bytes_ + node.key() > source_.capacity / kIdleShare) free_idle_blocks();
  if (node.key() > source_.capacity / kIdleShare) {
    source_.free(block);
    return;
  }
  idle_bytes_ += node.key();
  idle_.insert(std::move(node));
}

void MemoryPool::free_idle_blocks() {
  for (const auto& [bytes, block] : idle_) {
    source_.free(block);
  }
  idle_.clear();
  idle_bytes_ = 0;
}

}  // namespace graft::kernel_source
