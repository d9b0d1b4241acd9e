#pragma once

#include "compiler/plan.hpp"

namespace graft::detail {

/// What each step is, reads and makes the core transfer.
std::vector<StepInfo> describe(const Plan& plan);

}  // namespace graft::detail
