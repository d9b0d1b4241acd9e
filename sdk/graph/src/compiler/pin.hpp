#pragma once

#include "compiler/graph.hpp"

namespace graft::detail {

/// Gives the computations behind each `on` its backend, and drops the terms that no result needs.
/// Work behind two backends' pins is done on each; a reader with no pin shares either.
Graph apply_pins(const Runtime& runtime, const Graph& graph);

}  // namespace graft::detail
