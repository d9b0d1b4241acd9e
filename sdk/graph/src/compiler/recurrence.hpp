#pragma once

#include "compiler/graph.hpp"
#include "compiler/plan_builder.hpp"
#include "control/loop.hpp"

namespace graft::detail {

/// Where a loop leaves its last carries, and each of the stacked values in use.
struct LoopLocations {
  std::vector<Location> last, stacked;
};

/// Adds the loop as one kernel, if its body is one Map and the first backend that would run that
/// Map takes it as a Recurrence. The body's results are the next carries and then the stacked
/// values.
std::optional<LoopLocations> add_recurrence(PlanBuilder& plan, const Loop& loop, const Graph& body,
                                            const std::vector<Location>& inputs,
                                            std::vector<Declined>& declined);

}  // namespace graft::detail
