#include "threads/cpu_budget.hpp"

#include <sched.h>

#include "support/catch.hpp"
#include "support/scratch.hpp"

using graft::detail::cpu_budget;

TEST_CASE("the tightest quota of a process's cgroup and its ancestors bounds the threads") {
  cpu_set_t cpus{};
  REQUIRE(sched_getaffinity(0, sizeof(cpus), &cpus) == 0);
  const std::size_t affinity = CPU_COUNT(&cpus);
  const graft::test::ScratchFolder root;
  CHECK(cpu_budget(root.path()) == affinity);

  SECTION("version 2") {
    root.write("proc/self/cgroup", "0::/pod/job\n");
    root.write("sys/fs/cgroup/pod/job/cpu.max", "max 100000\n");
    CHECK(cpu_budget(root.path()) == affinity);
    root.write("sys/fs/cgroup/pod/cpu.max", "150000 100000\n");
    CHECK(cpu_budget(root.path()) == std::min<std::size_t>(affinity, 2));
    root.write("sys/fs/cgroup/pod/cpu.max", "50000 100000\n");
  }
  SECTION("version 1, in a container that sees its own group as the root") {
    root.write("proc/self/cgroup", "3:cpuset:/other\n2:cpu,cpuacct:/docker/1f\n");
    root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
    CHECK(cpu_budget(root.path()) == affinity);
    root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "100000\n");
  }
  CHECK(cpu_budget(root.path()) == 1);
}
