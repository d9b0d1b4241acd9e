#pragma once

#include "compiler/group.hpp"

namespace graft::detail {

/// The way in which a group's backend will take its operands.
struct Form {
  std::vector<bool> copied;    ///< By input: whether it needs a contiguous copy.
  Axes order;                  ///< Of the outputs' axes in memory.
  std::size_t batch_rank = 0;  ///< How many leading axes are run one member at a time.
};

/// The best form that the backend accepts, given how the inputs lie: as they are, with the outputs
/// in the order that it prefers unless they must be `row_major`; else with copies; else unbatched.
Form choose_form(const Graph& graph, const Group& group, const std::vector<Operand>& inputs,
                 bool row_major);

}  // namespace graft::detail
