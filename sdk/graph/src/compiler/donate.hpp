#pragma once

#include "compiler/plan.hpp"

namespace graft::detail {

/// Puts results in the memory of donated arguments that are no longer needed, if it can in the very
/// step that reads one last. Fills in `plan.donations`.
void reuse_donated(Plan& plan, const std::vector<bool>& is_donated);

}  // namespace graft::detail
