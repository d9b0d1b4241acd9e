#include <fmt/format.h>

#include <algorithm>
#include <graft/graph/products.hpp>
#include <graft/graph/reductions.hpp>
#include <graft/graph/views.hpp>

#include "operations/elementwise.hpp"
#include "operations/joining.hpp"
#include "operations/kinds.hpp"
#include "transforms/batching.hpp"

namespace graft {
namespace {

using detail::Batched;
using detail::input_of;

struct Reshape final : detail::Rearrangement {
  std::string name() const override { return "reshape"; }
  std::optional<View> apply(const View& input, const Shape& shape) const override {
    return input.reshaped(shape);
  }
  Array pull_back(const Array& y, const Array& dy, std::size_t /*input*/) const override {
    return reshape(dy, input_of(y, 0).shape());
  }
  Array batched(const Array& y, const Batched& batch) const override {
    return reshape(batch.arrays[0], batch.around(y.shape()));
  }
};

struct Transpose final : detail::Rearrangement {
  explicit Transpose(const Axes& axes) : order(axes) {}

  std::string name() const override { return "transpose"; }
  std::string attributes() const override { return to_string(order); }
  std::string details() const override { return "axes " + to_string(order); }
  std::optional<View> apply(const View& input, const Shape& /*shape*/) const override {
    return input.transposed(order);
  }
  Array pull_back(const Array& y, const Array& dy, std::size_t /*input*/) const override {
    // A weight's gradient that comes straight from a product lies as the weight does, and the
    // update reads the two in step.
    const auto* before = detail::operation_of<Transpose>(dy);
    if (before != nullptr && before->order == order) return input_of(dy, 0);
    if (detail::is_variable(input_of(y, 0)) && order == Axes{1, 0} &&
        detail::is_matrix_product(dy)) {
      return matmul(transpose(input_of(dy, 1)), transpose(input_of(dy, 0)));
    }
    Axes inverse = order;
    for (std::size_t axis = 0; axis < order.size(); ++axis) {
      inverse[resolve_axis(order[axis], order.size())] = static_cast<std::int64_t>(axis);
    }
    return transpose(dy, inverse);
  }
  Array batched(const Array& /*y*/, const Batched& batch) const override {
    Axes behind{0};
    std::ranges::transform(order, std::back_inserter(behind), detail::behind_batch);
    return transpose(batch.arrays[0], behind);
  }

  Axes order;
};

struct Broadcast final : detail::Rearrangement {
  std::string name() const override { return "broadcast"; }
  std::optional<View> apply(const View& input, const Shape& shape) const override {
    return input.broadcast(shape);
  }
  Array pull_back(const Array& y, const Array& dy, std::size_t /*input*/) const override {
    const Shape& source = input_of(y, 0).shape();
    const std::size_t added = y.rank() - source.size();
    Axes repeated;
    for (std::size_t axis = 0; axis < y.rank(); ++axis) {
      if (y.shape()[axis] != (axis < added ? 1 : source[axis - added])) {
        repeated.push_back(static_cast<std::int64_t>(axis));
      }
    }
    return reshape(sum(dy, repeated, true), source);
  }
  Array batched(const Array& y, const Batched& batch) const override {
    const Shape& source = input_of(y, 0).shape();
    const Shape aligned = joined(Dims::filled(y.rank() - source.size(), 1), source);
    return broadcast_to(reshape(batch.arrays[0], batch.around(aligned)), batch.around(y.shape()));
  }
};

struct Slicing final : detail::Rearrangement {
  explicit Slicing(const detail::Cut& taken) : cut(taken) {}

  std::string name() const override { return "slice"; }
  std::string attributes() const override { return detail::bytes_of(cut); }
  std::optional<View> apply(const View& input, const Shape& /*shape*/) const override {
    return input.sliced(cut.axis, cut.positions);
  }
  Array pull_back(const Array& y, const Array& dy, std::size_t /*input*/) const override {
    const Array& x = input_of(y, 0);
    if (y.size() == x.size()) return cut.positions.step < 0 ? flip(dy, cut.axis) : dy;
    return detail::assemble({{zeros_like(x), {}}, {dy, {cut}}}, x.shape());
  }
  Array batched(const Array& /*y*/, const Batched& batch) const override {
    return detail::cut_out(batch.arrays[0], {detail::behind_batch(cut.axis), cut.positions});
  }
  std::string details() const override { return describe(cut); }

  detail::Cut cut;
};

Slice positions_of(const Range& range, std::int64_t extent) {
  if (range.step == 0) throw ShapeError("slice: the step cannot be 0");
  const bool forwards = range.step > 0;
  const std::int64_t lowest = forwards ? 0 : -1;
  const std::int64_t highest = forwards ? extent : extent - 1;
  const auto clipped = [&](std::optional<std::int64_t> position, std::int64_t absent) {
    return position ? std::clamp(*position < 0 ? *position + extent : *position, lowest, highest)
                    : absent;
  };
  const std::int64_t start = clipped(range.start, forwards ? lowest : highest);
  const std::int64_t stop = clipped(range.stop, forwards ? highest : lowest);
  return {start, forwards ? std::max(start, stop) : std::min(start, stop), range.step};
}

View dense_view(const Array& x) { return {Layout::dense(x.dtype(), x.shape())}; }

/// A rearranged literal is still a literal.
Array rearranged(std::shared_ptr<const detail::Operation> operation, const Array& x,
                 const Shape& shape) {
  const auto& source = x.node().operation;
  if (detail::is_literal(*source)) return detail::make_array(source, {}, x.dtype(), shape);
  return detail::make_array(std::move(operation), {x}, x.dtype(), shape);
}

}  // namespace

bool detail::is_transpose(const Array& x) { return operation_of<Transpose>(x) != nullptr; }

Array reshape(const Array& x, const Shape& shape) {
  const Shape target = resolve_reshape(x.shape(), shape);
  if (target == x.shape()) return x;
  return rearranged(std::make_shared<Reshape>(), x, target);
}

Array transpose(const Array& x, const Axes& order) {
  const Shape shape = dense_view(x).transposed(order).shape;
  return order == Dims::iota(x.rank()) ? x
                                       : rearranged(std::make_shared<Transpose>(order), x, shape);
}

Array transpose(const Array& x) {
  Axes order = Dims::iota(x.rank());
  std::ranges::reverse(order);
  return transpose(x, order);
}

Array swapaxes(const Array& x, std::int64_t first, std::int64_t second) {
  Axes order = Dims::iota(x.rank());
  std::swap(order[resolve_axis(first, x.rank())], order[resolve_axis(second, x.rank())]);
  return transpose(x, order);
}

Array expand_dims(const Array& x, std::int64_t axis) {
  Shape shape = x.shape();
  shape.push_back(1);
  std::rotate(shape.begin() + resolve_axis(axis, shape.size()), shape.end() - 1, shape.end());
  return reshape(x, shape);
}

Array squeeze(const Array& x, std::int64_t axis) {
  const std::size_t at = resolve_axis(axis, x.rank());
  if (x.shape()[at] != 1) {
    throw ShapeError(fmt::format("squeeze: axis {} of {} is not of extent 1", axis, to_string(x)));
  }
  return reshape(x, joined(x.shape().subrange(0, at), x.shape().subrange(at + 1, x.rank())));
}

Array detail::cut_out(const Array& x, const Cut& cut) {
  return rearranged(std::make_shared<Slicing>(cut), x,
                    dense_view(x).sliced(cut.axis, cut.positions).shape);
}

Array slice(const Array& x, std::int64_t axis, const Range& range) {
  return detail::cut_out(x, {axis, positions_of(range, x.extent(axis))});
}

Array flip(const Array& x, std::int64_t axis) { return slice(x, axis, {.step = -1}); }

std::vector<Array> split(const Array& x, std::int64_t parts, std::int64_t axis) {
  if (parts < 1 || x.extent(axis) % parts != 0) {
    throw ShapeError(
        fmt::format("split: axis {} of {} has no {} equal parts", axis, to_string(x), parts));
  }
  std::vector<std::int64_t> cuts;
  for (std::int64_t part = 1; part < parts; ++part) {
    cuts.push_back(part * (x.extent(axis) / parts));
  }
  return split_at(x, cuts, axis);
}

std::vector<Array> split_at(const Array& x, const std::vector<std::int64_t>& cuts,
                            std::int64_t axis) {
  std::vector<Array> parts;
  std::int64_t start = 0;
  for (const std::int64_t cut : cuts) {
    parts.push_back(slice(x, axis, {start, cut}));
    start = cut;
  }
  parts.push_back(slice(x, axis, {start}));
  return parts;
}

Array broadcast_to(const Array& x, const Shape& shape) {
  if (shape == x.shape()) return x;
  return rearranged(std::make_shared<Broadcast>(), x, dense_view(x).broadcast(shape).shape);
}

Shape broadcast_shapes(const Shape& a, const Shape& b) {
  const Shape& shorter = a.size() < b.size() ? a : b;
  Shape result = a.size() < b.size() ? b : a;
  for (std::size_t axis = 0; axis < shorter.size(); ++axis) {
    std::int64_t& extent = result[axis + result.size() - shorter.size()];
    if (extent == 1) extent = shorter[axis];
    if (shorter[axis] != 1 && shorter[axis] != extent) {
      throw ShapeError(
          fmt::format("{} and {} do not broadcast together", to_string(a), to_string(b)));
    }
  }
  return result;
}

}  // namespace graft
