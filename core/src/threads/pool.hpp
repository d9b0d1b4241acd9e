#pragma once

#include <graft/abi/host.h>
#include <pthread.h>
#include <sys/types.h>

#include <atomic>
#include <cstddef>
#include <vector>

namespace graft::detail {

/// The runtime's one pool. The caller of a loop works on it too, and waits only for workers that
/// have joined in, so a worker that is asleep, descheduled or lost to `fork` delays nobody.
class ThreadPool {
 public:
  explicit ThreadPool(std::size_t threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  std::size_t size() const { return shares_.size(); }

  /// See graft_host.parallel_for.
  void parallel_for(std::int64_t count, graft_task task, void* context) noexcept;

 private:
  static constexpr std::size_t kCacheLine = 64;

  /// The indices on which one slot starts. Whoever runs out takes from the others.
  struct alignas(kCacheLine) Share {
    std::atomic<std::int64_t> next{0};
    std::int64_t end = 0;
  };

  // The gate holds the loop's number, whether workers may join it, and how many are inside.
  static constexpr std::uint64_t kOpen = std::uint64_t{1} << 31;
  static constexpr std::uint64_t kInside = kOpen - 1;
  static constexpr std::uint64_t kNextLoop = kOpen << 1;

  void serve();
  std::uint64_t await_loop_after(std::uint64_t gate);
  void announce_loop(std::uint64_t flags);
  void drain(std::uint32_t slot);

  alignas(kCacheLine) std::atomic<std::uint64_t> gate_{0};
  graft_task task_ = nullptr;
  void* context_ = nullptr;
  std::atomic<int> caller_cpu_{-1};

  alignas(kCacheLine) std::atomic<bool> busy_{false};
  std::atomic<std::uint32_t> sleepers_{0};
  std::atomic<std::uint32_t> alarm_{0};

  alignas(kCacheLine) std::vector<Share> shares_;
  std::vector<pthread_t> workers_;
  std::atomic<std::uint32_t> started_{0};
  std::atomic<bool> stopping_{false};
  pid_t owner_;
};

}  // namespace graft::detail
