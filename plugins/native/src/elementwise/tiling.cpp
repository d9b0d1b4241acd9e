#include "elementwise/tiling.hpp"

#include "simd/chain_routines.hpp"

namespace graft::native {

Tiling::Tiling(const Shape& shape, const std::vector<Strides>& streams, std::size_t leader,
               Limits limits) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    axes_.push_back({shape[axis], {}});
    for (const Strides& strides : streams) {
      axes_.back().strides.push_back(strides[axis]);
    }
  }
  axes_ = merged(ordered_by(std::move(axes_), leader));
  while (axes_.size() < 2) {
    axes_.insert(axes_.begin(), {1, std::vector<Index>(streams.size())});
  }
  crosswise_ = bring_crosswise_axis_inward();
  size_boxes(limits, crosswise_);
}

/// If a stream is consecutive along another axis than the innermost, makes that the next one, so
/// that a box's planes can be transposed.
bool Tiling::bring_crosswise_axis_inward() {
  const auto inner = axes_.end() - 1;
  for (std::size_t stream = 0; stream < inner->strides.size(); ++stream) {
    if (std::abs(inner->strides[stream]) <= 1) continue;
    const auto crosswise = std::find_if(
        axes_.begin(), inner, [&](const StreamAxis& axis) { return axis.strides[stream] == 1; });
    if (crosswise == inner) continue;
    std::rotate(crosswise, crosswise + 1, inner);
    return true;
  }
  return false;
}

void Tiling::size_boxes(Limits limits, bool crosswise) {
  // Rows that span two cache lines of a transposed stream.
  constexpr Index kCrosswiseRows = 32;
  // Whole vectors on every target, so that only a row's last box has a ragged end. A long box is
  // whole stretches of a chain.
  constexpr Index kUnit = 16;
  Index room = limits.elements;
  for (std::size_t axis = rank(); axis-- > 0;) {
    const Index extent = axes_[axis].extent;
    const bool inner = axis + 1 == rank();
    Index most = rank() - axis <= limits.axes ? room : 1;
    if (axis + 2 == rank()) most = std::max(most, limits.rows);
    if (inner && crosswise) {
      most = std::max(kUnit, room / std::min(kCrosswiseRows, axes_[axis - 1].extent));
    }
    Index size = even_size(extent, most);
    const Index unit = inner && size > 2 * kChainElements ? kChainElements : kUnit;
    if (inner || (crosswise && size > kUnit)) size = std::min(round_up(size, unit), extent);
    box_extents_[axis] = size;
    box_counts_[axis] = divide_up(extent, size);
    room = size == extent || (inner && crosswise) ? std::max<Index>(room / size, 1) : 1;
  }
}

Index Tiling::box_size() const {
  Index size = 1;
  for (std::size_t axis = 0; axis < rank(); ++axis) {
    size *= box_extents_[axis];
  }
  return size;
}

Index Tiling::box_count(unsigned axes) const {
  Index count = 1;
  for (std::size_t axis = 0; axis < rank(); ++axis) {
    if (((axes >> axis) & 1) != 0) count *= box_counts_[axis];
  }
  return count;
}

void Tiling::place(Box& box, Index index, unsigned axes) const {
  box.size = 1;
  for (std::size_t axis = rank(); axis-- > 0;) {
    if (((axes >> axis) & 1) != 0) {
      const Index count = box_counts_[axis];
      const Index outer = index < count ? 0 : index / count;
      box.origin[axis] = (index - outer * count) * box_extents_[axis];
      box.extent[axis] = std::min(box_extents_[axis], axes_[axis].extent - box.origin[axis]);
      index = outer;
    }
    box.size *= box.extent[axis];
  }
}

Box Tiling::first_box(Range elements) const {
  Box box{.size = 1};
  Index outer = elements.first;
  Index room = elements.size();
  for (std::size_t axis = rank(); axis-- > 0;) {
    const Index extent = axes_[axis].extent;
    box.origin[axis] = outer % extent;
    outer /= extent;
    box.extent[axis] = std::min({room, box_extents_[axis], extent - box.origin[axis]});
    box.size *= box.extent[axis];
    room = box.extent[axis] == extent ? room / extent : 1;
  }
  return box;
}

bool Tiling::is_uniform(std::size_t stream) const {
  return std::ranges::all_of(axes_,
                             [&](const StreamAxis& axis) { return axis.strides[stream] == 0; });
}

bool Tiling::is_dense(std::size_t stream) const {
  Index inner_size = 1;
  bool whole = true;
  for (std::size_t axis = rank(); axis-- > 0;) {
    if (box_extents_[axis] > 1 && (!whole || stride(axis, stream) != inner_size)) return false;
    whole = whole && box_counts_[axis] == 1;
    inner_size *= box_extents_[axis];
  }
  return true;
}

}  // namespace graft::native
