#pragma once

#include <filesystem>

namespace graft::detail {

/// How many CPUs this process may keep busy: the smaller of its affinity and its cgroup quota.
/// `root` holds proc/ and sys/.
std::size_t cpu_budget(const std::filesystem::path& root = "/");

}  // namespace graft::detail
