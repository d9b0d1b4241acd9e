#pragma once

#include "compiler/group.hpp"
#include "compiler/plan.hpp"

namespace graft::detail {

/// Gives each value a buffer and strides, and each group its steps. A copy is added only where a
/// backend or a reshape needs it, and each result ends in a contiguous buffer of its own.
Plan lay_out(const Runtime& runtime, const Graph& graph, std::span<const Group> groups,
             const Interface& interface);

}  // namespace graft::detail
