#pragma once

#include <functional>

#include "compiler/group.hpp"

namespace graft::detail {

/// Whether a term is computed only once, and not at each call.
using IsKnown = std::function<bool(TermId)>;

/// Joins a Map to a later one that reads it, if nothing needs it sooner or the later one waits for
/// nothing else. Several results of one calculation, such as an optimiser's, then take one pass
/// over memory.
void join_siblings(const Graph& graph, const IsKnown& known, std::vector<Group>& groups);

}  // namespace graft::detail
