#include "operations/indexing.hpp"

#include <graft/capabilities/indexing.hpp>
#include <graft/graph/elementwise.hpp>
#include <graft/graph/indexing.hpp>
#include <graft/graph/views.hpp>
#include <limits>

#include "operations/call.hpp"

namespace graft {
namespace detail {

template <>
struct Rules<Scatter> : AlongAxis<Scatter> {
  static Array pull_back(const Scatter::Params& params, const Array& y, const Array& dy,
                         std::size_t /*input*/) {
    return take_along_axis(dy, input_of(y, 1), params.axis);
  }
};

template <>
struct Rules<Gather> {
  /// A table that the members share gets one gradient, and not one for each.
  static Array batched(const Gather::Params& params, const Array& y, const Batched& batch) {
    if (batch.varies[0]) return AlongAxis<Gather>::batched(params, y, batch);
    return side_by_side(y, batch, resolve_axis(params.axis, y.rank()), 0);
  }

  static Array pull_back(const Gather::Params& params, const Array& y, const Array& dy,
                         std::size_t /*input*/) {
    return call<Scatter>({.axis = params.axis}, {dy, input_of(y, 1)}, input_of(y, 0).shape());
  }
};

}  // namespace detail

namespace {

Array as_indices(const Array& indices) {
  if (!is_integer(indices.dtype()))
    throw ShapeError("indices must be integers, not " + to_string(indices));
  if (indices.dtype() == DType::i32) return indices;
  // A huge unsigned index must stay out of range, and not count from the end.
  const bool may_wrap = indices.dtype() == DType::u64;
  return cast(may_wrap ? minimum(indices, std::numeric_limits<std::int64_t>::max()) : indices,
              DType::i64);
}

/// The shape that `take` gives.
Shape taken_shape(const Shape& table, const Shape& indices, std::size_t axis) {
  return joined(joined(table.subrange(0, axis), indices), table.subrange(axis + 1, table.size()));
}

/// The indices as one axis, repeated over all the table's others.
Array spread(const Array& indices, const Shape& table, std::size_t axis) {
  const Shape count{indices.size()};
  return broadcast_to(
      reshape(as_indices(indices), taken_shape(Dims::filled(table.size(), 1), count, axis)),
      taken_shape(table, count, axis));
}

}  // namespace

Array detail::scattered(const Array& updates, const Array& indices, std::int64_t axis,
                        const Shape& shape) {
  const std::size_t along = resolve_axis(axis, shape.size());
  const Array each = spread(indices, shape, along);
  const Array values = broadcast_to(updates, taken_shape(shape, indices.shape(), along));
  return call<Scatter>({.axis = axis}, {reshape(values, each.shape()), each}, shape);
}

Array take(const Array& x, const Array& indices, std::int64_t axis) {
  const std::size_t along = resolve_axis(axis, x.rank());
  return reshape(take_along_axis(x, spread(indices, x.shape(), along), axis),
                 taken_shape(x.shape(), indices.shape(), along));
}

Array take_along_axis(const Array& x, const Array& indices, std::int64_t axis) {
  const std::size_t along = resolve_axis(axis, x.rank());
  const Shape shape = detail::checked("take_along_axis", {x, indices}, [&] {
    expect(indices.rank() == x.rank(), "x and the indices need one rank");
    return broadcast_shapes(taken_shape(x.shape(), {1}, along), indices.shape());
  });
  // Halves only move here, so they keep their dtype and the table is never converted whole.
  return detail::make_array(std::make_shared<detail::Call<Gather>>(Gather::Params{axis}),
                            {broadcast_to(x, taken_shape(shape, {x.extent(axis)}, along)),
                             broadcast_to(as_indices(indices), shape)},
                            x.dtype(), shape);
}

Array scatter_add(const Array& x, const Array& indices, const Array& updates, std::int64_t axis) {
  return detail::checked("scatter_add", {x, indices, updates},
                         [&] { return x + detail::scattered(updates, indices, axis, x.shape()); });
}

Array one_hot(const Array& labels, std::int64_t classes, DType dtype) {
  Array label = as_indices(labels);
  if (classes > std::numeric_limits<std::int32_t>::max()) label = cast(label, DType::i64);
  return cast(expand_dims(label, -1) == arange(classes, label.dtype()), dtype);
}

}  // namespace graft
