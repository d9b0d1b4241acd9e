// The compiler's passes, in order. A loop's or a branch's body goes through them by itself.
#pragma once

#include "compiler/graph.hpp"
#include "compiler/plan.hpp"

namespace graft::detail {

/// The simplified graph behind some arrays, with a backend on each term that `on` covers.
Graph graph_of(const Runtime& runtime, std::span<const Array> parameters,
               std::span<const Array> results);

/// The plan of a graph that has been placed.
Plan plan_of(const Runtime& runtime, const Graph& placed, const Interface& interface);

}  // namespace graft::detail
