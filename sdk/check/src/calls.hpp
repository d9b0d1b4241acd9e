// The ways in which a case runs its kernel.
#pragma once

#include <graft/core.hpp>
#include <vector>

namespace graft::check {

/// The operands of each call.
using Calls = std::vector<std::vector<const Tensor*>>;

/// Thread t takes calls t, t + threads, and so on.
void run_calls(const Kernel& kernel, const Calls& calls, int threads);

/// Records one call, on stand-ins for all but the constants, and replays that for each.
void replay_calls(const Kernel& kernel, const Calls& calls);

}  // namespace graft::check
