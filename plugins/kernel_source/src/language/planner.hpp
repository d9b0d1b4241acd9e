#pragma once

#include <graft/kernel_source/plan.hpp>
#include <graft/types/operand.hpp>

namespace graft::kernel_source {

/// The widest access that an item makes, in bytes.
inline constexpr std::uint32_t kWidestAccess = 16;

/// Elements in an operand or in the workspace.
struct View : Layout {
  Location location{};
  std::uint32_t alignment = kWidestAccess;
};

/// A view of each operand.
inline std::vector<View> views_of(std::span<const Operand> operands) {
  std::vector<View> views;
  for (const Operand& operand : operands) {
    views.push_back({operand, {views.size()}, operand.alignment});
  }
  return views;
}

/// A plan in the making.
struct Planner {
  const Target& target;
  Plan plan{};

  /// Room in the workspace, with no gaps and the axes in this order.
  View scratch(DType dtype, const Shape& shape, const Axes& order) {
    // A whole memory transaction, so that a group's accesses straddle no more of them than needed.
    constexpr std::size_t kBoundary = 128;
    const std::size_t start = (plan.workspace_bytes + kBoundary - 1) / kBoundary * kBoundary;
    plan.workspace_bytes = start + element_count(shape) * size_of(dtype);
    return {Layout::dense(dtype, shape, order), {.offset = static_cast<std::int64_t>(start)}};
  }
  View scratch(DType dtype, std::int64_t count) { return scratch(dtype, {count}, {0}); }
  View scratch_like(const Layout& model, DType dtype) {
    return scratch(dtype, model.shape, model.axis_order());
  }
};

}  // namespace graft::kernel_source
