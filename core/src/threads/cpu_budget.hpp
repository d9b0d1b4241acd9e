#pragma once

#include <cstddef>

namespace graft::detail {

/// How many CPUs this process may keep busy: the smaller of its affinity and its cgroup quota.
std::size_t cpu_budget();

}  // namespace graft::detail
