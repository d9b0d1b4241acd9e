#pragma once

#include "compiler/graph.hpp"
#include "compiler/plan_builder.hpp"

namespace graft::detail {

/// The term of a loop or a branch, where its inputs lie, and the indices of the results in use.
struct ControlTerm {
  const Term& term;
  std::vector<Location> inputs;
  std::vector<std::size_t> results;
};

/// Compiles the body, adds the step that runs it, and returns where each result lies.
std::vector<Location> add_control(PlanBuilder& plan, const ControlTerm& control);

}  // namespace graft::detail
