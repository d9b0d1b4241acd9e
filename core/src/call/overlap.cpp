#include "call/overlap.hpp"

#include <algorithm>
#include <ranges>

namespace graft::detail {
namespace {

bool same_elements(const View& a, const View& b) {
  if (a.offset != b.offset || a.shape != b.shape) return false;
  for (std::size_t axis = 0; axis < a.rank(); ++axis) {
    if (a.shape[axis] != 1 && a.strides[axis] != b.strides[axis]) return false;
  }
  return true;
}

/// Whether, with the storage cut into rows of `pitch` elements, the views keep to different
/// columns.
bool in_different_columns(const View& a, const View& b, std::int64_t pitch) {
  if (pitch == 0) return false;
  const auto columns = [&](View view) {
    for (std::int64_t& stride : view.strides) {
      if (stride % pitch == 0) stride = 0;
    }
    return view.bounds();
  };
  const auto [a_low, a_high] = columns(a);
  const auto [b_low, b_high] = columns(b);
  const std::int64_t gap = ((b_low - a_low) % pitch + pitch) % pitch;
  return a_high - a_low <= gap && gap + (b_high - b_low) <= pitch;
}

bool share_host_addresses(const Storage& a, const Storage& b) {
  const auto a_start = reinterpret_cast<std::uintptr_t>(a.host_address());
  const auto b_start = reinterpret_cast<std::uintptr_t>(b.host_address());
  return a_start != 0 && b_start != 0 && a_start < b_start + b.size() &&
         b_start < a_start + a.size();
}

}  // namespace

Overlap overlap_within_shared_memory(const Tensor& a, const Tensor& b) {
  const Storage* first = TensorAccess::storage(a);
  const Storage* second = TensorAccess::storage(b);
  // Two wrappings of one memory have two copies on a device, so they are never the same operand.
  if (first != second)
    return share_host_addresses(*first, *second) ? Overlap::partial : Overlap::none;
  if (same_elements(a.layout(), b.layout())) return Overlap::same;

  const auto [a_low, a_high] = a.layout().bounds();
  const auto [b_low, b_high] = b.layout().bounds();
  const bool apart = a_high <= b_low || b_high <= a_low ||
                     std::ranges::any_of(a.layout().strides, [&](std::int64_t stride) {
                       return in_different_columns(a.layout(), b.layout(), std::abs(stride));
                     });
  return apart ? Overlap::none : Overlap::partial;
}

bool overlaps_itself(const Layout& layout) {
  if (layout.size() == 0) return false;
  const Axes order = layout.axis_order();
  std::int64_t inner_reach = 0;
  for (const std::int64_t axis : std::views::reverse(order)) {
    if (layout.shape[axis] == 1) continue;
    const std::int64_t stride = std::abs(layout.strides[axis]);
    if (stride <= inner_reach) return true;
    inner_reach += stride * (layout.shape[axis] - 1);
  }
  return false;
}

}  // namespace graft::detail
