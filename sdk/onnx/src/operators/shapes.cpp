// Operators that read shapes or rearrange elements.
#include <algorithm>

#include "operators/table.hpp"

namespace graft::onnx::detail {
namespace {

Values from_shape(const Array& data) {
  Value value(data);
  value.origin = Origin::shape;
  value.known = data;
  return {value};
}

Values shape_of(const Node& node) {
  const Shape& shape = node[0].shape();
  const std::int64_t rank = std::ssize(shape);
  const auto bound = [&](const char* name, std::int64_t fallback) {
    const Integers& given = node.attribute(name).integers;
    const std::int64_t axis = given.empty() ? fallback : given[0];
    return std::clamp<std::int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const std::int64_t start = bound("start", 0);
  return from_shape(array_of(shape.subrange(start, std::max(start, bound("end", rank)))));
}

/// PyTorch swaps the last two of four axes by way of three, which would copy a strided array.
std::optional<Array> as_swap(const Node& node, const Shape& target) {
  const std::optional<Node> swap = node.producer(0, "Transpose");
  if (!swap || swap->attribute("perm").integers != Integers{0, 2, 1}) return std::nullopt;
  const std::optional<Node> merge = swap->producer(0, "Reshape");
  if (!merge || (*merge)[0].rank() < 3) return std::nullopt;
  const Array swapped = swapaxes((*merge)[0], -1, -2);
  const bool same = swapped.shape() == target && swapped.extent(-1) == node[0].extent(-1) &&
                    swapped.extent(-2) == node[0].extent(-2);
  return same ? std::optional(swapped) : std::nullopt;
}

Array reshaped(const Node& node) {
  const Array& x = node[0];
  Shape shape(node.known_integers(1));
  for (std::int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] == 0 && !node.flag("allowzero")) shape[axis] = x.extent(axis);
  }
  return as_swap(node, resolve_reshape(x.shape(), shape)).value_or(reshape(x, shape));
}

Array flattened(const Node& node) {
  const Array& x = node[0];
  const std::int64_t given = node.integer("axis", 1);
  const std::size_t axis =
      given == std::ssize(x.shape()) ? x.rank() : resolve_axis(given, x.rank());
  return reshape(x, {size_between(x, 0, axis), size_between(x, axis)});
}

/// In ascending order, counting from the start.
Integers sorted_axes(Integers axes, std::size_t rank) {
  for (std::int64_t& axis : axes) {
    axis = static_cast<std::int64_t>(resolve_axis(axis, rank));
  }
  std::ranges::sort(axes);
  expect(std::ranges::adjacent_find(axes) == axes.end(), "an axis is named twice");
  return axes;
}

Array squeezed(const Node& node) {
  const Array& x = node[0];
  const std::optional<Integers> given = node.listed("axes", 1);
  const Integers axes = sorted_axes(given.value_or(Integers{}), x.rank());
  Array y = x;
  for (std::int64_t axis = std::ssize(x.shape()); axis-- > 0;) {
    if (given ? std::ranges::binary_search(axes, axis) : x.extent(axis) == 1) y = squeeze(y, axis);
  }
  return y;
}

Array unsqueezed(const Node& node) {
  const std::optional<Integers> axes = node.listed("axes", 1);
  expect(axes.has_value(), "it needs axes");
  Array y = node[0];
  for (const std::int64_t axis : sorted_axes(*axes, y.rank() + axes->size())) {
    y = expand_dims(y, axis);
  }
  return y;
}

Array transposed(const Node& node) {
  if (!node.has_attribute("perm")) return transpose(node[0]);
  return transpose(node[0], Axes(node.attribute("perm").integers));
}

Array expanded(const Node& node) {
  return broadcast_to(node[0], broadcast_shapes(node[0].shape(), Shape(node.known_integers(1))));
}

Array tiled(const Node& node) {
  Array y = node[0];
  const Integers repeats = node.known_integers(1);
  expect(repeats.size() == y.rank(), "it needs a count for each axis");
  for (std::size_t axis = 0; axis < repeats.size(); ++axis) {
    if (repeats[axis] == 1) continue;
    const Shape blocks{size_between(y, 0, axis), repeats[axis], size_between(y, axis)};
    Shape shape = y.shape();
    shape[axis] = element_count({shape[axis], repeats[axis]});
    y = reshape(broadcast_to(reshape(y, {blocks[0], 1, blocks[2]}), blocks), shape);
  }
  return y;
}

Values parts(const Node& node) {
  const Array& x = node[0];
  const std::int64_t axis = node.integer("axis", 0);
  const auto count = static_cast<std::int64_t>(node.output_count());
  const std::optional<Integers> sizes = node.listed("split", 1);
  expect(node.integer("num_outputs", count) == count && (!sizes || std::ssize(*sizes) == count),
         "it needs an output for each part");
  expect(sizes || node.opset() >= 18 || x.extent(axis) % count == 0, "the parts must be equal");
  Values all;
  std::int64_t start = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t left = x.extent(axis) - start;
    const std::int64_t size =
        sizes ? (*sizes)[i] : std::min((x.extent(axis) + count - 1) / count, left);
    expect(size >= 0 && size <= left && (i + 1 < count || size == left),
           "the parts must add up to the axis");
    all.emplace_back(slice(x, axis, {start, start + size}));
    start += size;
  }
  return all;
}

Array sliced(const Node& node) {
  const Integers starts = node.listed("starts", 1).value_or(Integers{});
  const Integers ends = node.listed("ends", 2).value_or(Integers{});
  const Axes axes = node.has(3) || node.has_attribute("axes") ? Axes(*node.listed("axes", 3))
                                                              : Dims::iota(starts.size());
  const Integers steps = node.has(4) ? node.known_integers(4) : Integers(starts.size(), 1);
  expect(
      ends.size() == starts.size() && axes.size() == starts.size() && steps.size() == starts.size(),
      "starts, ends, axes and steps need one length");
  Array y = node[0];
  for (std::size_t i = 0; i < starts.size(); ++i) {
    // Unlike in Python, a start before the first element stays on it, also when going backwards.
    y = slice(y, axes[i], {std::max(starts[i], -y.extent(axes[i])), ends[i], steps[i]});
  }
  return y;
}

/// For each position from `-before` on, the one within the extent whose value it takes.
Array sources(std::string_view mode, std::int64_t extent, std::int64_t before, std::int64_t after) {
  const Array position = arange(before + extent + after) - before;
  if (mode == "wrap") return remainder(position, extent);
  if (mode == "edge" || extent == 1) return clip(position, 0, extent - 1);
  return extent - 1 - abs(remainder(position, 2 * extent - 2) - (extent - 1));
}

/// x with copies of its own elements around it, along one axis.
Array extended(std::string_view mode, const Array& x, std::int64_t axis, std::int64_t before,
               std::int64_t after) {
  // Where enough lines share the indices, one gather beats five passes, of which four are narrow.
  constexpr std::int64_t kManyLines = 32;
  constexpr std::int64_t kLongestLine = 1 << 16;
  const std::int64_t extent = x.extent(axis);
  const Array from = sources(mode, extent, before, after);
  if (from.size() <= kLongestLine && x.size() >= kManyLines * extent) return take(x, from, axis);
  const auto border = [&](const Range& range) { return take(x, slice(from, 0, range), axis); };
  return concatenate({border({0, before}), x, border({before + extent})}, axis);
}

Array with_constant(const Node& node, const Array& x, const Dims& before, const Dims& after) {
  if (!node.has(2) || node.constant(2)) {
    return pad(x, before, after, node.constant(2).value_or(node.real("value", 0)));
  }
  return where(pad(ones(x.shape(), DType::boolean), before, after), pad(x, before, after),
               reshape(node[2], {}));
}

/// A negative pad crops: before elements are repeated, or after a constant is added.
Array padded(const Node& node) {
  Array y = node[0];
  const Axes axes = node.has(3) ? Axes(node.known_integers(3)) : Dims::iota(y.rank());
  const Integers pads = node.listed("pads", 1).value_or(Integers{});
  expect(pads.size() == 2 * axes.size(), "it needs two pads for each axis");
  Dims before = Dims::filled(y.rank(), 0);
  Dims after = before;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    before[resolve_axis(axes[i], y.rank())] = std::max<std::int64_t>(moderate(pads[i]), 0);
    after[resolve_axis(axes[i], y.rank())] =
        std::max<std::int64_t>(moderate(pads[axes.size() + i]), 0);
  }
  const std::string mode = node.text("mode", "constant");
  if (mode == "constant") y = with_constant(node, y, before, after);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::size_t axis = resolve_axis(axes[i], y.rank());
    const std::int64_t start = before[axis] - pads[i];
    const std::int64_t stop = y.shape()[axis] + pads[axes.size() + i] - after[axis];
    expect(start <= stop, "it crops more than there is");
    y = slice(y, axes[i], {start, stop});
    if (mode == "constant" || before[axis] + after[axis] == 0) continue;
    y = extended(mode, y, axes[i], before[axis], after[axis]);
  }
  return y;
}

Array depth_to_space(const Node& node) {
  const Array& x = node[0];
  const std::int64_t block = node.integer("blocksize");
  expect(x.rank() == 4 && block > 0, "it needs an image of four axes, and a positive blocksize");
  const auto [n, h, w] = std::tuple(x.extent(0), x.extent(2), x.extent(3));
  const std::int64_t c = x.extent(1) / (block * block);
  const Array apart = node.text("mode", "DCR") == "DCR"
                          ? transpose(reshape(x, {n, block, block, c, h, w}), {0, 3, 4, 1, 5, 2})
                          : transpose(reshape(x, {n, c, block, block, h, w}), {0, 1, 4, 2, 5, 3});
  return reshape(apart, {n, c, h * block, w * block});
}

Array space_to_depth(const Node& node) {
  const Array& x = node[0];
  const std::int64_t block = node.integer("blocksize");
  expect(x.rank() == 4 && block > 0, "it needs an image of four axes, and a positive blocksize");
  const auto [n, c] = std::pair(x.extent(0), x.extent(1));
  const auto [h, w] = std::pair(x.extent(2) / block, x.extent(3) / block);
  const Axes order =
      node.text("mode", "DCR") == "DCR" ? Axes{0, 3, 5, 1, 2, 4} : Axes{0, 1, 3, 5, 2, 4};
  return reshape(transpose(reshape(x, {n, c, h, block, w, block}), order),
                 {n, element_count({c, block, block}), h, w});
}

constexpr Operator kOperators[] = {
    {"Concat",
     {1, kAny},
     [](const Node& node) { return concatenate(node.arrays(), node.integer("axis")); },
     "axis"},
    {"DepthToSpace", 1, depth_to_space, "blocksize mode=DCR|CRD"},
    {"Expand", 2, expanded},
    {"Flatten", 1, flattened, "axis"},
    {"Identity", 1, [](const Node& node) { return node.values(); }},
    {"Pad", {1, 4}, padded, "mode=constant|reflect|edge|wrap pads value", 1, 1},
    {"Reshape", 2, reshaped, "allowzero"},
    {"Shape", 1, shape_of, "end start"},
    {"Size", 1, [](const Node& node) { return from_shape(Array::from({}, {node[0].size()})); }},
    {"Slice", {1, 5}, sliced, "axes ends starts"},
    {"SpaceToDepth", 1, space_to_depth, "blocksize mode=DCR|CRD"},
    {"Split", {1, 2}, parts, "axis num_outputs split", kAny},
    {"Squeeze", {1, 2}, squeezed, "axes"},
    {"Tile", 2, tiled},
    {"Transpose", 1, transposed, "perm"},
    {"Unsqueeze", {1, 2}, unsqueezed, "axes"},
};

}  // namespace

Family shapes() { return {"Shapes", kOperators}; }

}  // namespace graft::onnx::detail
