#pragma once

#include <atomic>
#include <graft/kernel_source/memory_pool.hpp>
#include <memory>
#include <mutex>

namespace graft::opencl {

/// One context's use of CLBlast, whose caches belong to the whole process.
class BlasLibrary {
 public:
  explicit BlasLibrary(kernel_source::MemoryPool& pool) : pool_(pool) {}
  BlasLibrary(const BlasLibrary&) = delete;
  BlasLibrary& operator=(const BlasLibrary&) = delete;
  /// Makes CLBlast forget the context, which must still be alive.
  ~BlasLibrary();

  /// To be held for each call. Calls that fill the caches race, and any call may be one, since
  /// another runtime's end empties them.
  std::unique_lock<std::mutex> turn();

  /// Room for GEMM's padded copies. CLBlast takes no offset into it, so it cannot be a workspace;
  /// kernels share it, as the queue runs them one after another.
  std::shared_ptr<void> scratch(std::size_t bytes);

 private:
  kernel_source::MemoryPool& pool_;
  std::atomic<bool> is_used_{false};
  std::mutex scratch_mutex_;
  std::weak_ptr<void> scratch_;
  std::size_t scratch_bytes_ = 0;
};

}  // namespace graft::opencl
