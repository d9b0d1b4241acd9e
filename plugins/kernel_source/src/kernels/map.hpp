#pragma once

#include "language/expression.hpp"

namespace graft::kernel_source {

/// Runs a program for each element of the outputs' shape.
void plan_map(Planner& planner, const Expression& expression, const std::vector<View>& outputs);

void plan_zeros(Planner& planner, const View& output);

}  // namespace graft::kernel_source
