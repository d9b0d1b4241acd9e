// Operations that rearrange elements. They copy nothing unless strides cannot express them.
#pragma once

#include <graft/graph/array.hpp>

namespace graft {

/// The same elements in row-major order. One extent may be -1.
Array reshape(const Array& x, const Shape& shape);

/// Axis i of the result is axis `order[i]` of x.
Array transpose(const Array& x, const Axes& order);
/// Reverses the order of the axes.
Array transpose(const Array& x);
Array swapaxes(const Array& x, std::int64_t first, std::int64_t second);

/// Adds an axis of extent 1, which is number `axis` in the result.
Array expand_dims(const Array& x, std::int64_t axis);

/// Removes an axis of extent 1.
Array squeeze(const Array& x, std::int64_t axis);

/// Python's `start:stop:step`: positions may count from the end, and are clipped to the axis.
struct Range {
  std::optional<std::int64_t> start{};
  std::optional<std::int64_t> stop{};
  std::int64_t step = 1;
};

Array slice(const Array& x, std::int64_t axis, const Range& range);
/// Reverses the order of the elements along an axis.
Array flip(const Array& x, std::int64_t axis);
/// So many equal parts along an axis.
std::vector<Array> split(const Array& x, std::int64_t parts, std::int64_t axis = 0);
/// The parts between these positions along an axis.
std::vector<Array> split_at(const Array& x, const std::vector<std::int64_t>& cuts,
                            std::int64_t axis = 0);

Array broadcast_to(const Array& x, const Shape& shape);
/// The shape to which both broadcast. Throws if there is none.
Shape broadcast_shapes(const Shape& a, const Shape& b);

}  // namespace graft
