#pragma once

#include <graft/core/any_problem.hpp>

namespace graft::detail {

/// Computes a problem that has an empty operand, so that no backend ever meets one.
void run_empty(const AnyProblem& problem, TensorList tensors);

}  // namespace graft::detail
