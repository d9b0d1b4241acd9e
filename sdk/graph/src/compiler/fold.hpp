#pragma once

#include "compiler/plan.hpp"

namespace graft::detail {

/// If the steps from `first` on read only constants, runs them now and drops them. What they wrote
/// is then constant too, so later kernels may keep it packed.
void fold_constants(Plan& plan, std::size_t first);

}  // namespace graft::detail
