#include "tensor/allocation.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <cstdlib>
#include <tuple>

#include "backend/instance.hpp"

namespace graft::detail {
namespace {

constexpr std::size_t kHugePage = std::size_t{2} << 20;

[[noreturn]] void refuse(std::size_t bytes) {
  throw OutOfMemoryError(fmt::format("cannot allocate {} bytes of host memory", bytes));
}

/// Returns the block to free, and the aligned memory in it. An aligned allocation would be smaller
/// when freed than when asked for, so glibc would map and zero fresh pages for each large result.
std::pair<void*, void*> allocate_on_host(std::size_t bytes) {
  // Huge pages spare large tensors most of their page faults and TLB misses.
  const bool huge = bytes >= kHugePage;
  const std::size_t alignment = huge ? kHugePage : kHostAlignment;
  // A last huge page that is at least half used is worth having whole.
  const std::size_t tail = bytes % kHugePage;
  const std::size_t used = huge && tail >= kHugePage / 2 ? bytes - tail + kHugePage : bytes;
  std::size_t room = used + alignment;
  void* const block = used >= bytes && room > used ? std::malloc(room) : nullptr;
  if (block == nullptr) refuse(bytes);
  void* memory = block;
  std::align(alignment, used, memory, room);
  if (huge) madvise(memory, used, MADV_HUGEPAGE);
  return {block, memory};
}

}  // namespace

Allocation::Allocation(Instance* space, std::size_t bytes)
    : space_(space ? space->shared_from_this() : nullptr), bytes_(bytes) {
  const std::size_t request = std::max<std::size_t>(bytes, 1);
  if (space) {
    memory_ = space->allocate(request);
  } else {
    std::tie(host_block_, memory_) = allocate_on_host(request);
  }
}

Allocation::Allocation(void* memory, std::size_t bytes, std::shared_ptr<void> owner)
    : owner_(std::move(owner)), memory_(memory), bytes_(bytes) {}

Allocation::~Allocation() {
  if (space_) {
    space_->release(memory_);
  } else {
    std::free(host_block_);
  }
}

std::shared_ptr<Allocation> allocate_tightly(std::size_t bytes) {
  if (bytes < kHugePage) return std::make_shared<Allocation>(nullptr, bytes);
  std::size_t room = bytes + kHugePage;
  void* memory = mmap(nullptr, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) refuse(bytes);
  const std::shared_ptr<void> owner(memory, [room](void* pages) { munmap(pages, room); });
  if (!std::align(kHugePage, bytes, memory, room)) refuse(bytes);
  madvise(memory, bytes, MADV_HUGEPAGE);
  return std::make_shared<Allocation>(memory, bytes, owner);
}

std::unique_ptr<Allocation> WorkspacePool::take(std::size_t bytes) {
  std::unique_ptr<Allocation> block;
  if (const std::lock_guard lock(mutex_); !idle_.empty()) {
    block = std::move(idle_.back());
    idle_.pop_back();
  }
  if (block && block->size() >= bytes) return block;
  block.reset();
  return std::make_unique<Allocation>(space_, bytes);
}

void WorkspacePool::give_back(std::unique_ptr<Allocation> block) {
  const std::lock_guard lock(mutex_);
  idle_.push_back(std::move(block));
}

}  // namespace graft::detail
