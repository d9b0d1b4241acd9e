#pragma once

#include "compiler/graph.hpp"

namespace graft::detail {

/// Terms that run as one kernel, at the place of the last.
struct Group {
  std::vector<TermId> members;  ///< In order.
  std::vector<TermId> inputs;   ///< What it reads from memory.
  std::vector<TermId> outputs;  ///< The members that something else needs.
};

/// Every term that needs a place in memory, in an order in which they can run, with elementwise
/// terms gathered into one Map, or into the reduction that consumes them. A group never spans
/// backends, and one that its backend declines stays apart.
std::vector<Group> fuse(const Graph& graph);

/// `operands` are the group's inputs and then its outputs.
AnyProblem problem_of(const Graph& graph, const Group& group, std::vector<Operand> operands);

}  // namespace graft::detail
