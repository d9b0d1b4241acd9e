#include "fenced_memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <system_error>

namespace graft::check {
namespace {

std::size_t page_size() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

std::shared_ptr<std::byte> map_block(std::size_t size) {
  const std::size_t total = size + 2 * page_size();
  void* mapping = mmap(nullptr, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
  std::shared_ptr<std::byte> block(static_cast<std::byte*>(mapping) + page_size(),
                                   [=](std::byte* /*first*/) { munmap(mapping, total); });
  if (mprotect(block.get(), size, PROT_READ | PROT_WRITE) != 0) {
    throw std::system_error(errno, std::generic_category(), "mprotect");
  }
  return block;
}

}  // namespace

std::shared_ptr<std::byte> FencedMemory::unused_block(std::size_t size) {
  for (auto [block, end] = blocks_.equal_range(size); block != end; ++block) {
    if (block->second.use_count() == 1) return block->second;
  }
  return blocks_.emplace(size, map_block(size))->second;
}

Tensor FencedMemory::copy(DType dtype, std::span<const std::byte> bytes, Touching side) {
  const std::size_t size = std::bit_ceil(std::max(bytes.size(), page_size()));
  const std::shared_ptr<std::byte> block = unused_block(size);
  std::byte* first = block.get() + (side == Touching::end ? size - bytes.size() : 0);
  std::ranges::copy(bytes, first);
  const auto count = static_cast<std::int64_t>(bytes.size() / size_of(dtype));
  return Tensor::wrap(Layout::dense(dtype, {count}), first, true, block);
}

}  // namespace graft::check
