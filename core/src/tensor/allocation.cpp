#include "tensor/allocation.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <cstdlib>

#include "backend/instance.hpp"

namespace graft::detail {
namespace {

constexpr std::size_t kHugePage = std::size_t{2} << 20;

void* allocate_on_host(std::size_t bytes) {
  // Huge pages spare large tensors most of their page faults and TLB misses.
  const bool huge = bytes >= kHugePage;
  void* memory = nullptr;
  if (posix_memalign(&memory, huge ? kHugePage : kHostAlignment, bytes) != 0) {
    throw OutOfMemoryError(fmt::format("cannot allocate {} bytes of host memory", bytes));
  }
  if (huge) madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}

}  // namespace

Allocation::Allocation(Instance* space, std::size_t bytes)
    : space_(space ? space->shared_from_this() : nullptr), bytes_(bytes) {
  const std::size_t request = std::max<std::size_t>(bytes, 1);
  memory_ = space ? space->allocate(request) : allocate_on_host(request);
}

Allocation::Allocation(void* memory, std::size_t bytes, std::shared_ptr<void> owner)
    : owner_(std::move(owner)), memory_(memory), bytes_(bytes), borrowed_(true) {}

Allocation::~Allocation() {
  if (space_) {
    space_->release(memory_);
  } else if (!borrowed_) {
    std::free(memory_);
  }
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
