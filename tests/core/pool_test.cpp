#include "threads/pool.hpp"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <thread>

#include "support/catch.hpp"

using graft::detail::ThreadPool;

namespace {

template <class Task>
void parallel_for(ThreadPool& pool, std::int64_t count, Task task) {
  const auto run = [](void* context, std::int64_t index, std::uint32_t slot) {
    (*static_cast<Task*>(context))(index, slot);
  };
  pool.parallel_for(count, run, &task);
}

/// Whether a loop runs each index once, and gives no slot to two tasks at a time.
bool loop_is_sound(ThreadPool& pool, std::int64_t count) {
  std::vector<std::atomic<int>> runs(count);
  std::vector<std::atomic<bool>> held(pool.size());
  parallel_for(pool, count, [&](std::int64_t index, std::uint32_t slot) {
    runs[index] += held.at(slot).exchange(true) ? 2 : 1;
    held[slot] = false;
  });
  return std::ranges::all_of(runs, [](int times) { return times == 1; });
}

}  // namespace

TEST_CASE("a loop runs each index once, from any number of callers") {
  ThreadPool pool(GENERATE(1, 2, 5));
  std::atomic<int> unsound = 0;
  std::vector<std::jthread> callers(GENERATE(1, 4));
  for (std::jthread& caller : callers) {
    caller = std::jthread([&] {
      for (int turn = 0; turn < 2000; ++turn) {
        unsound += loop_is_sound(pool, turn % 40) ? 0 : 1;
      }
    });
  }
  callers.clear();
  CHECK(unsound == 0);
}

TEST_CASE("a nested loop runs inline") {
  ThreadPool pool(3);
  std::atomic<int> sound = 0;
  parallel_for(pool, 6,
               [&](std::int64_t, std::uint32_t) { sound += loop_is_sound(pool, 9) ? 1 : 0; });
  CHECK(sound == 6);
}

TEST_CASE("sleeping workers wake for a loop") {
  ThreadPool pool(3);
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  std::atomic<int> arrived = 0;
  std::atomic<int> met_the_others = 0;
  parallel_for(pool, 3, [&](std::int64_t, std::uint32_t) {
    ++arrived;
    while (arrived < 3 && std::chrono::steady_clock::now() < deadline) {
      std::this_thread::yield();
    }
    met_the_others += arrived == 3 ? 1 : 0;
  });
  CHECK(met_the_others == 3);
}

TEST_CASE("a pool works and closes in a forked child") {
  auto pool = std::make_unique<ThreadPool>(3);
  const pid_t child = fork();
  if (child == 0) {
    const bool sound = loop_is_sound(*pool, 100);
    pool.reset();
    _exit(sound ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
}

TEST_CASE("a pool works in a sandbox that kills whoever sets an affinity") {
  const pid_t child = fork();
  if (child == 0) {
    sock_filter steps[] = {{BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)},
                           {BPF_JMP | BPF_JEQ | BPF_K, 0, 1, SYS_sched_setaffinity},
                           {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_KILL_PROCESS},
                           {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW}};
    const sock_fprog filter{std::size(steps), steps};
    // On one CPU, every worker finds itself beside the caller.
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    bool sound = sched_setaffinity(0, sizeof(one), &one) == 0 &&
                 prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
                 prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
    ThreadPool pool(2);
    for (int turn = 0; turn < 10; ++turn) {
      sound = sound && loop_is_sound(pool, 8);
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    _exit(sound ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
}
