#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <mutex>

namespace graft::kernel_source {

/// Keeps released blocks of device memory for later requests of about their size. A block is reused
/// at once, which is safe if all work goes through one in-order queue. Callable from many threads.
class MemoryPool {
 public:
  struct Source {
    std::function<void*(std::size_t bytes)> allocate;  ///< May throw OutOfMemoryError.
    std::function<void(void* block)> free;
    std::size_t capacity;  ///< What all blocks may take together.
    std::size_t largest_block;
  };

  explicit MemoryPool(Source source) : source_(std::move(source)) {}
  MemoryPool(const MemoryPool&) = delete;
  MemoryPool& operator=(const MemoryPool&) = delete;
  ~MemoryPool() { free_idle_blocks(); }

  /// Throws OutOfMemoryError only after giving back every idle block, and goes on working.
  void* allocate(std::size_t bytes);
  void release(void* block) noexcept;

 private:
  using Blocks = std::multimap<std::size_t, void*>;

  void* allocate_fresh(std::size_t bytes);
  void free_idle_blocks();

  Source source_;
  std::mutex mutex_;
  Blocks idle_;
  /// Each holds the node that it will have in `idle_`, so that releasing allocates nothing.
  std::map<void*, Blocks::node_type> lent_;
  std::size_t idle_bytes_ = 0;
  std::size_t lent_bytes_ = 0;
};

}  // namespace graft::kernel_source
