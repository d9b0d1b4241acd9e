#include "threads/cpu_budget.hpp"

#include <sched.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <string>
#include <thread>

namespace graft::detail {
namespace {

constexpr std::size_t kUnlimited = std::numeric_limits<std::size_t>::max();

std::size_t affinity() {
  cpu_set_t cpus;
  if (sched_getaffinity(0, sizeof(cpus), &cpus) == 0) return CPU_COUNT(&cpus);
  return std::thread::hardware_concurrency();
}

/// One group's quota in whole CPUs. Version 2 has one file, and version 1 has two.
std::size_t quota_of(const std::filesystem::path& group) {
  long long quota = 0;
  long long period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? (quota + period - 1) / period : kUnlimited;
}

/// The tightest quota of this process's group and its ancestors. In a container, the root is the
/// process's own group and the others do not exist.
std::size_t cgroup_quota(const std::filesystem::path& root) {
  std::size_t tightest = kUnlimited;
  std::ifstream groups(root / "proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string path;
  while (std::getline(groups, id, ':') && std::getline(groups, controllers, ':') &&
         std::getline(groups, path)) {
    if (!controllers.empty() && !("," + controllers + ",").contains(",cpu,")) {
      continue;
    }
    std::filesystem::path group = root / "sys/fs/cgroup" / controllers;
    tightest = std::min(tightest, quota_of(group));
    for (const auto& part : std::filesystem::path(path).relative_path()) {
      tightest = std::min(tightest, quota_of(group /= part));
    }
  }
  return tightest;
}

}  // namespace

std::size_t cpu_budget(const std::filesystem::path& root) {
  return std::max<std::size_t>(1, std::min(affinity(), cgroup_quota(root)));
}

}  // namespace graft::detail
