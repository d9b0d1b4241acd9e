#pragma once

#include "compiler/siblings.hpp"

namespace graft::detail {

/// Gives a little arithmetic on one array to each of the Maps and reductions that read its result,
/// so that it needs no pass over memory. A normalisation's `x - mean` is such work.
void recompute_cheap_maps(const Graph& graph, const IsKnown& known, std::vector<Group>& groups);

}  // namespace graft::detail
