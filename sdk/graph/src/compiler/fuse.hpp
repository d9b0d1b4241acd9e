#pragma once

#include "compiler/group.hpp"

namespace graft::detail {

/// Every term that needs a place in memory, in an order in which they can run. Elementwise terms
/// are gathered into one Map, into the reduction that reads them or into the product that they
/// follow. A group never spans backends, and one that its backend declines stays apart.
std::vector<Group> fuse(const Runtime& runtime, const Graph& graph);

}  // namespace graft::detail
