// What the compiler must know of collectives: each process compiles its own graph, perhaps for
// other shapes, and all must still make the same calls in the same order.
#pragma once

#include "node.hpp"

namespace graft::detail {

/// Its result is no constant even if its input is.
bool is_collective(const CapabilityInfo& capability);

/// As `in_dependency_order`, with the collectives in the order in which they were written.
std::vector<Array> in_running_order(std::span<const Array> results);

}  // namespace graft::detail
