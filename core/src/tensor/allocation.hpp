#pragma once

#include <graft/abi/types.h>

#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

namespace graft::detail {

class Instance;

/// A cache line, and the widest SIMD register.
inline constexpr std::uint32_t kHostAlignment = 64;

/// A block in a memory space. A space is the Instance that owns it, or null for host memory.
class Allocation {
 public:
  /// Throws OutOfMemoryError. Keeps the space alive.
  Allocation(Instance* space, std::size_t bytes);
  /// The application's host memory, which `owner` may keep alive.
  Allocation(void* memory, std::size_t bytes, std::shared_ptr<void> owner);
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation();

  Instance* space() const { return space_.get(); }
  void* memory() const { return memory_; }
  std::size_t size() const { return bytes_; }

 private:
  std::shared_ptr<Instance> space_;
  std::shared_ptr<void> owner_;
  void* memory_ = nullptr;
  std::size_t bytes_;
  void* host_block_ = nullptr;  ///< What to free, if the memory is the host's and not borrowed.
};

/// Host memory for weights, which takes only its own pages and gives them back. Large blocks from
/// malloc would leave pages in the gaps that align them, and add a quarter to a model's memory.
std::shared_ptr<Allocation> allocate_tightly(std::size_t bytes);

/// Workspaces for one backend's kernels: as many as there have been calls at once.
class WorkspacePool {
 public:
  /// A workspace, for one call.
  class Lease {
   public:
    Lease(WorkspacePool& pool, std::size_t bytes)
        : pool_(pool), block_(bytes == 0 ? nullptr : pool.take(bytes)) {}
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease() {
      if (block_) pool_.give_back(std::move(block_));
    }

    graft_buffer buffer() const { return {block_ ? block_->memory() : nullptr, 0}; }

   private:
    WorkspacePool& pool_;
    std::unique_ptr<Allocation> block_;
  };

  explicit WorkspacePool(Instance* space) : space_(space) {}

 private:
  std::unique_ptr<Allocation> take(std::size_t bytes);
  void give_back(std::unique_ptr<Allocation> block);

  Instance* space_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Allocation>> idle_;
};

}  // namespace graft::detail
