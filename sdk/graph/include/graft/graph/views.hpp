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

Array broadcast_to(const Array& x, const Shape& shape);
/// The shape to which both broadcast. Throws if there is none.
Shape broadcast_shapes(const Shape& a, const Shape& b);

}  // namespace graft
