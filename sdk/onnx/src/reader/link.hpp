#pragma once

#include "document.hpp"

namespace graft::onnx::detail {

/// Gives each value its slot, and puts each node after those that it reads. Throws Malformed for a
/// name that is defined twice or never, and for a cycle.
std::vector<SlotFacts> link(Graph& graph);

}  // namespace graft::onnx::detail
