#pragma once

#include "compiler/graph.hpp"

namespace graft::detail {

/// Gives each computation to the first backend on its route that can run it whole, directly or by
/// its lowering. If none can, or the config asks, each part of its lowering follows its own route.
Graph place(const Runtime& runtime, const Graph& graph);

}  // namespace graft::detail
