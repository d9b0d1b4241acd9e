// As everywhere in Graft, an index that is out of range reads zero and writes nothing.
#include "operators/scatter.hpp"
#include "operators/table.hpp"

namespace graft::onnx::detail {
namespace {

/// Row-major positions, built up one axis at a time. One bad index puts them past the end.
class FlatIndex {
 public:
  void add_axis(const Array& indices, std::int64_t extent) {
    expect(is_integer(indices.dtype()), "indices must be integers");
    const Array index = cast(indices, DType::i64);
    position_ = position_ * extent + where(index < 0, index + extent, index);
    inside_ = inside_ & (index >= -extent) & (index < extent);
    size_ *= extent;
  }

  std::int64_t size() const { return size_; }
  Array positions() const { return where(inside_, position_, size_); }

 private:
  Array position_ = zeros({}, DType::i64);
  Array inside_ = ones({}, DType::boolean);
  std::int64_t size_ = 1;
};

/// The data as a matrix, and the rows of it that tuples of indices name.
struct Tuples {
  Tuples(const Array& data, const Array& indices, std::int64_t batch_rank) {
    const std::int64_t used = batch_rank + indices.extent(-1);
    expect(batch_rank >= 0 && batch_rank < std::ssize(indices.shape()) &&
               used <= std::ssize(data.shape()) &&
               data.shape().subrange(0, batch_rank) == indices.shape().subrange(0, batch_rank),
           "the indices name more axes than the data has, or another batch");
    const Shape outer = indices.shape().subrange(0, indices.rank() - 1);
    FlatIndex flat;
    for (std::int64_t axis = 0; axis < used; ++axis) {
      const std::int64_t column = axis - batch_rank;
      flat.add_axis(column < 0 ? along(arange(outer[axis]), axis, outer.size())
                               : squeeze(slice(indices, -1, {column, column + 1}), -1),
                    data.extent(axis));
    }
    table = reshape(data, {flat.size(), size_between(data, used)});
    rows = broadcast_to(flat.positions(), outer);
    picked = joined(outer, data.shape().subrange(used, data.rank()));
  }

  Array table;
  Array rows;
  Shape picked;
};

Array gather(const Node& node) {
  const Array& x = node[0];
  const std::int64_t axis = node.integer("axis", 0);
  // One constant index picks a view, which copies nothing.
  const Array index = node[1].rank() == 0 ? node.values()[1].known : Array();
  if (!index.has_value() || !is_integer(index.dtype())) return take(x, node[1], axis);
  const std::int64_t extent = x.extent(axis);
  const std::int64_t at = node.known_integer(1);
  expect(at >= -extent && at < extent, "its constant index is out of range");
  const std::int64_t start = (at + extent) % extent;
  return squeeze(slice(x, axis, {start, start + 1}), axis);
}

/// The indices may be shorter than the data on any axis.
Array gather_elements(const Node& node) {
  Array x = node[0];
  const Array& indices = node[1];
  const auto axis = static_cast<std::int64_t>(resolve_axis(node.integer("axis", 0), x.rank()));
  for (std::int64_t other = 0; other < std::ssize(x.shape()); ++other) {
    if (other != axis) x = slice(x, other, {0, indices.extent(other)});
  }
  return take_along_axis(x, indices, axis);
}

Array gather_tuples(const Node& node) {
  const Tuples tuples(node[0], node[1], node.integer("batch_dims", 0));
  return reshape(take(tuples.table, tuples.rows), tuples.picked);
}

Array scatter_elements(const Node& node) {
  const Array& data = node[0];
  const Array& indices = node[1];
  expect(indices.rank() == data.rank() && indices.shape() == node[2].shape(),
         "indices and updates need one shape, of the data's rank");
  const auto chosen = static_cast<std::int64_t>(resolve_axis(node.integer("axis", 0), data.rank()));
  FlatIndex flat;
  for (std::int64_t axis = 0; axis < std::ssize(data.shape()); ++axis) {
    flat.add_axis(axis == chosen ? indices : along(arange(indices.extent(axis)), axis, data.rank()),
                  data.extent(axis));
  }
  return reshape(scatter_rows(reshape(data, {data.size(), 1}), flat.positions(), node[2],
                              node.text("reduction", "none")),
                 data.shape());
}

Array scatter_tuples(const Node& node) {
  const Tuples tuples(node[0], node[1], 0);
  expect(node[2].shape() == tuples.picked, "the updates need the shape of what the indices pick");
  return reshape(scatter_rows(tuples.table, tuples.rows, node[2], node.text("reduction", "none")),
                 node[0].shape());
}

Array reverse_sequences(const Node& node) {
  const Array& x = node[0];
  const std::int64_t time = node.integer("time_axis", 0);
  const Array lengths = along(node[1], node.integer("batch_axis", 1), x.rank());
  const Array step = along(arange(x.extent(time)), time, x.rank());
  return take_along_axis(x, where(step < lengths, lengths - 1 - step, step), time);
}

/// The row-major positions of the elements that are not zero. Their count is a shape.
Array true_positions(const Node& node, const Array& x) {
  const Array truths = node.value_of(cast(cast(x, DType::boolean), DType::u8));
  Integers positions;
  for (std::int64_t i = 0; const std::uint8_t truth : truths.to_vector<std::uint8_t>()) {
    if (truth != 0) positions.push_back(i);
    ++i;
  }
  return array_of(positions);
}

Array nonzero(const Node& node) {
  const Array& x = node[0];
  const Array positions = true_positions(node, x);
  std::vector<Array> coordinates;
  coordinates.reserve(x.rank());
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    coordinates.push_back(fmod(positions / size_between(x, axis + 1), x.shape()[axis]));
  }
  return x.rank() == 0 ? zeros({0, positions.size()}, DType::i64) : stack(coordinates);
}

Array compress(const Node& node) {
  const Array x = node.has_attribute("axis") ? node[0] : reshape(node[0], {node[0].size()});
  return take(x, true_positions(node, node[1]), node.integer("axis", 0));
}

constexpr Operator kOperators[] = {
    {"Compress", 2, compress, "axis"},
    {"Gather", 2, gather, "axis"},
    {"GatherElements", 2, gather_elements, "axis"},
    {"GatherND", 2, gather_tuples, "batch_dims"},
    {"NonZero", 1, nonzero},
    {"ReverseSequence", 2, reverse_sequences, "batch_axis time_axis"},
    {"Scatter", 3, scatter_elements, "axis"},
    {"ScatterElements", 3, scatter_elements, "axis reduction=none|add|mul|max|min"},
    {"ScatterND", 3, scatter_tuples, "reduction=none|add|mul|max|min"},
};

}  // namespace

Family indexing() { return {"Indexing", kOperators}; }

}  // namespace graft::onnx::detail
