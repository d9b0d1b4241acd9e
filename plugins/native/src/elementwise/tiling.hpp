#pragma once

#include <graft/types/layout.hpp>

#include "loops/nest.hpp"

namespace graft::native {

/// A part of a shape, small enough that all values of a program on it stay in the first cache.
struct Box {
  std::array<Index, kMaxRank> origin{}, extent{};
  Index size = 0;
};

/// Cuts a shape into boxes, after ordering and merging its axes by the strides of its streams:
/// the operands, and whatever else is counted along it. There are always at least two axes.
class Tiling {
 public:
  using StreamAxis = BasicAxis<std::vector<Index>>;
  static constexpr unsigned kAllAxes = ~0U;

  struct Limits {
    Index elements;
    std::size_t axes;  ///< How many of the inner axes a box may span.
    Index rows = 1;    ///< How many rows a box may have, even if that is more elements.
  };

  /// Boxes follow the memory order of stream `leader`.
  Tiling(const Shape& shape, const std::vector<Strides>& streams, std::size_t leader,
         Limits limits);

  std::size_t rank() const { return axes_.size(); }
  Index stride(std::size_t axis, std::size_t stream) const { return axes_[axis].strides[stream]; }
  Index box_extent(std::size_t axis) const { return box_extents_[axis]; }
  Index box_size() const;

  /// How many boxes lie along the axes whose bits are set.
  Index box_count(unsigned axes) const;
  /// Moves `box` along those axes to its place number `index`.
  void place(Box& box, Index index, unsigned axes) const;

  /// Whether the axes were reordered to transpose a stream, so that boxes leave the leader's order.
  bool is_crosswise() const { return crosswise_; }
  /// The largest box that holds the first of `elements`, which count in the order of the axes.
  /// It has only consecutive ones, and is nowhere longer than the others.
  Box first_box(Range elements) const;

  /// Whether a stream has one element for the whole shape.
  bool is_uniform(std::size_t stream) const;
  /// Whether a stream's elements in each box are consecutive, and in the box's order.
  bool is_dense(std::size_t stream) const;

  Index offset(const Box& box, std::size_t stream) const {
    Index offset = 0;
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
      offset += box.origin[axis] * stride(axis, stream);
    }
    return offset;
  }

  /// Calls `visit(offset, position)` for each plane of the two inner axes in a box. The offset is
  /// the stream's from the box's origin, and the position counts the box's elements.
  template <class Visit>
  void for_each_plane(const Box& box, std::size_t stream, const Visit& visit) const {
    const std::size_t outer = rank() - 2;
    const Index plane = box.extent[outer] * box.extent[outer + 1];
    std::array<Index, kMaxRank> turns{};
    Index offset = 0;
    for (Index position = 0; position < box.size; position += plane) {
      visit(offset, position);
      for (std::size_t axis = outer; axis-- > 0;) {
        offset += stride(axis, stream);
        if (++turns[axis] < box.extent[axis]) break;
        offset -= stride(axis, stream) * std::exchange(turns[axis], 0);
      }
    }
  }

 private:
  bool bring_crosswise_axis_inward();
  void size_boxes(Limits limits, bool crosswise);

  std::vector<StreamAxis> axes_;
  std::array<Index, kMaxRank> box_extents_{}, box_counts_{};
  bool crosswise_;
};

}  // namespace graft::native
