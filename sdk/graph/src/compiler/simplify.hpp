#pragma once

#include "compiler/graph.hpp"

namespace graft::detail {

/// A graph that may yet be differentiated keeps its calls of `stop_gradient`.
enum class GradientStops { drop, keep };

/// Rewrites terms into cheaper ones that give the same bits for every input, NaN, the infinities
/// and -0 included. So x * 1 goes, but x * 0, x + 0 and x - x stay for floats.
Graph simplify(const Graph& graph, GradientStops stops);

}  // namespace graft::detail
