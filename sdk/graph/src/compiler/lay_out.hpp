#pragma once

#include "compiler/fuse.hpp"
#include "compiler/plan.hpp"

namespace graft::detail {

/// Gives each value strides, and each group a step. A kernel reads its inputs as they lie and
/// writes in the order that it prefers; a copy is added only where a backend or a reshape needs it.
Plan lay_out(const Runtime& runtime, const Graph& graph, std::span<const Group> groups,
             std::span<const Operand> parameters);

}  // namespace graft::detail
