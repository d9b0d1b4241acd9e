#pragma once

#include "language/expression.hpp"
#include "language/window.hpp"

namespace graft::kernel_source {

/// The stream that is the result's coordinate on one of its axes.
inline std::string result_axis(std::size_t axis) { return "axis" + std::to_string(axis); }

/// Matrix products whose rows, columns and terms are each any nest of loops, as those of a
/// convolution and its gradients are. The spaces move the streams "left" and "right", the result's
/// coordinates, and the window's over the right factor, which is zero outside it.
struct Contraction {
  View left, right, result;
  Space matrices{}, rows{}, columns{}, terms{};
  Bounds window{1, 1, 1};
};

/// The result is the epilogue of each sum. Its input 0 is that sum, and has no view of its own.
void plan_product(Planner& planner, const Contraction& contraction, const Expression& epilogue);
void plan_product(Planner& planner, const Contraction& contraction);

/// The epilogue of a fused capability with these operands.
Expression epilogue_of(const MapProgram& program, const std::vector<View>& operands);

}  // namespace graft::kernel_source
