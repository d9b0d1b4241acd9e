#include "threads/pool.hpp"

#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <chrono>
#include <csignal>

namespace graft::detail {
namespace {

// Waking a sleeper takes some 50 us, longer than many kernels run. This bridges the serial work
// between a program's loops, and an idle pool is still asleep within a millisecond.
constexpr std::chrono::microseconds kSpinTime{500};

// About 10 us. After that a spinner yields, in case the thread that it waits for needs its CPU.
constexpr int kPausesBeforeYield = 400;

// Moves gain nothing if threads outnumber CPUs, so they must be rare.
constexpr std::chrono::milliseconds kTimeBetweenMoves{2};

/// One turn of a spin loop. Returns whether it yielded.
bool relax(int& turns) {
  if (turns >= kPausesBeforeYield) return sched_yield() == 0;
  ++turns;
#ifdef __x86_64__
  __builtin_ia32_pause();
#elifdef __aarch64__
  asm volatile("yield");
#endif
  return false;
}

/// Moves this thread off `cpu`, if it may run elsewhere, and leaves its affinity as it was.
void leave_cpu(int cpu) {
  // A sandbox's filter may kill a process that sets its affinity.
  if (prctl(PR_GET_SECCOMP) != 0) return;
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) != 0) return;
  cpu_set_t others = allowed;
  CPU_CLR(cpu, &others);
  if (sched_setaffinity(0, sizeof(others), &others) == 0) {
    sched_setaffinity(0, sizeof(allowed), &allowed);
  }
}

}  // namespace

ThreadPool::ThreadPool(std::size_t threads) : shares_(threads), owner_(getpid()) {
  workers_.reserve(threads);
  // Workers inherit this mask, so the application's signals reach its own threads.
  sigset_t blocked;
  sigset_t previous;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) {
    sigdelset(&blocked, fault);
  }
  pthread_sigmask(SIG_BLOCK, &blocked, &previous);
  const auto main = [](void* pool) -> void* {
    static_cast<ThreadPool*>(pool)->serve();
    return nullptr;
  };
  // If the system has no more threads to give, the others take the missing ones' shares.
  pthread_t worker{};
  while (workers_.size() + 1 < threads && pthread_create(&worker, nullptr, main, this) == 0) {
    workers_.push_back(worker);
  }
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
}

ThreadPool::~ThreadPool() {
  if (getpid() != owner_) return;  // A forked child has no workers to join.
  stopping_ = true;
  announce_loop(0);
  for (const pthread_t worker : workers_) {
    pthread_join(worker, nullptr);
  }
}

void ThreadPool::parallel_for(std::int64_t count, graft_task task, void* context) noexcept {
  if (count <= 1 || workers_.empty() || busy_.exchange(true, std::memory_order_acquire)) {
    for (std::int64_t index = 0; index < count; ++index) {
      task(context, index, 0);
    }
    return;
  }
  const auto slots = static_cast<std::int64_t>(shares_.size());
  std::int64_t begin = 0;
  for (std::int64_t slot = 0; slot < slots; ++slot) {
    shares_[slot].next.store(begin, std::memory_order_relaxed);
    begin += count / slots + (slot < count % slots ? 1 : 0);
    shares_[slot].end = begin;
  }
  task_ = task;
  context_ = context;
  caller_cpu_.store(sched_getcpu(), std::memory_order_relaxed);
  announce_loop(kOpen);
  drain(0);
  std::uint64_t gate = gate_.fetch_and(~kOpen, std::memory_order_acq_rel);
  for (int turns = 0; (gate & kInside) != 0; gate = gate_.load(std::memory_order_acquire)) {
    relax(turns);
  }
  busy_.store(false, std::memory_order_release);
}

void ThreadPool::announce_loop(std::uint64_t flags) {
  gate_.fetch_add(kNextLoop | flags);
  if (sleepers_ == 0) return;
  ++alarm_;
  alarm_.notify_all();
}

void ThreadPool::drain(std::uint32_t slot) {
  for (std::size_t turn = 0; turn < shares_.size(); ++turn) {
    Share& share = shares_[(slot + turn) % shares_.size()];
    // Looking before taking leaves a finished share's cache line where it is.
    while (share.next.load(std::memory_order_relaxed) < share.end) {
      const std::int64_t index = share.next.fetch_add(1, std::memory_order_relaxed);
      if (index < share.end) task_(context_, index, slot);
    }
  }
}

std::uint64_t ThreadPool::await_loop_after(std::uint64_t gate) {
  const auto is_new = [&] { return gate_.load() / kNextLoop != gate / kNextLoop; };
  const auto bedtime = std::chrono::steady_clock::now() + kSpinTime;
  int turns = 0;
  while (!is_new()) {
    if (!relax(turns) || std::chrono::steady_clock::now() < bedtime) continue;
    const std::uint32_t alarm = alarm_;
    ++sleepers_;
    if (!is_new()) alarm_.wait(alarm);
    --sleepers_;
  }
  return gate_.load();
}

void ThreadPool::serve() {
  const std::uint32_t slot = ++started_;
  std::uint64_t gate = 0;
  std::chrono::steady_clock::time_point next_move;
  while (!stopping_) {
    gate = await_loop_after(gate);
    // In a virtual machine, Linux often wakes a worker on the caller's CPU while another idles, and
    // leaves them together for longer than a small model runs.
    const int cpu = sched_getcpu();
    if (cpu == caller_cpu_.load(std::memory_order_relaxed) &&
        std::chrono::steady_clock::now() >= next_move) {
      leave_cpu(cpu);
      next_move = std::chrono::steady_clock::now() + kTimeBetweenMoves;
    }
    while ((gate & kOpen) != 0) {
      if (!gate_.compare_exchange_weak(gate, gate + 1, std::memory_order_acquire)) continue;
      drain(slot);
      gate_.fetch_sub(1, std::memory_order_release);
      break;
    }
  }
}

}  // namespace graft::detail
