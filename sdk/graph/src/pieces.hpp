// A long graph of small values, such as an unrolled loop, costs far more to compile than to run. It
// also tends to repeat itself, so its pieces share a few programs.
#pragma once

#include <graft/graph/tree.hpp>

#include "node.hpp"

namespace graft::detail {

/// `order` has the graph's nodes in the order in which they may run.
bool is_better_in_pieces(const Arrays& order);

/// The results, from one call of `evaluate` for each run of consecutive nodes.
Arrays evaluate_in_pieces(const Arrays& order, const Arrays& results, const LeafFunction& evaluate);

}  // namespace graft::detail
