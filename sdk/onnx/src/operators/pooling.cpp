#include <algorithm>

#include "operators/scatter.hpp"
#include "operators/table.hpp"
#include "operators/window.hpp"

namespace graft::onnx::detail {
namespace {

/// A pooling's window, and the padding that `ceil_mode` adds after the stated padding.
struct Pooling : SlidingWindow {
  explicit Pooling(const Node& node) : SlidingWindow(node), overhang(Dims::filled(taps.size(), 0)) {
    fit(node);
    if (!node.flag("ceil_mode") || node.text("auto_pad", "NOTSET").starts_with("SAME")) return;
    for (std::size_t axis = 0; axis < taps.size(); ++axis) {
      const std::int64_t end = before[axis] + node[0].shape()[2 + axis];
      const std::int64_t slack = end + after[axis] - reach(axis);
      const std::int64_t last_start = (slack + stride[axis] - 1) / stride[axis] * stride[axis];
      // A window that would start in the padding is dropped.
      if (last_start < end) overhang[axis] = last_start - slack;
    }
  }

  PoolOptions options() const {
    Dims total = after;
    std::ranges::transform(after, overhang, total.begin(), std::plus());
    return {stride, before, total, dilation};
  }

  Dims overhang;
};

/// Int64 [taps, positions]: the pixel that each tap reads, or the count of pixels for padding.
Array pixels_read(const Pooling& window, const Array& x, const Array& y) {
  const std::int64_t pixels = size_between(x, 2);
  const std::size_t rank = window.taps.size();
  Array read = pad(reshape(arange(pixels), x.shape().subrange(2, x.rank())), window.before,
                   window.options().padding_after, pixels);
  Axes order = Dims::filled(2 * rank, 0);
  for (auto axis = static_cast<std::int64_t>(rank); axis-- > 0;) {
    const Array taps = expand_dims(arange(window.taps[axis]) * window.dilation[axis], 1);
    read = take(read, taps + arange(y.extent(2 + axis)) * window.stride[axis], axis);
    order[axis] = 2 * axis;
    order[rank + axis] = 2 * axis + 1;
  }
  return reshape(transpose(read, order), {element_count(window.taps), size_between(y, 2)});
}

/// Where in x, as a flat list, each maximum first stands.
Array winners(const Node& node, const Pooling& window, const Array& x, const Array& y) {
  const std::int64_t planes = size_between(x, 0, 2);
  const std::int64_t pixels = size_between(x, 2);
  const Array read = pixels_read(window, x, y);
  const Array seen = take(reshape(x, {planes, pixels}), read, 1);
  const Array wins = (seen == reshape(y, {planes, 1, read.extent(1)})) | isnan(seen);
  Array pixel = min(where(wins, read, pixels), 1);
  if (node.flag("storage_order")) {
    Shape reversed = x.shape().subrange(2, x.rank());
    std::ranges::reverse(reversed);
    pixel = take(reshape(transpose(reshape(arange(pixels), reversed)), {pixels}), pixel);
  }
  return reshape(pixel + expand_dims(arange(planes) * pixels, 1), y.shape());
}

Values largest(const Node& node) {
  // The only integers that it takes are bytes, which float32 holds exactly.
  expect(is_float(node[0].dtype()) || size_of(node[0].dtype()) == 1, "it takes floats or bytes");
  const Array x = is_float(node[0].dtype()) ? node[0] : cast(node[0], DType::f32);
  const Pooling window(node);
  const Array y = max_pool(x, window.taps, window.options());
  return {cast(y, node[0].dtype()), node.wants(1) ? winners(node, window, x, y) : Array()};
}

Array average(const Node& node) {
  const Pooling window(node);
  const bool counts_padding = node.flag("count_include_pad");
  if (!counts_padding || std::ranges::max(window.overhang) == 0) {
    return average_pool(node[0], window.taps, window.options(), counts_padding);
  }
  // The stated padding counts, and the overhang does not.
  const Array padded = pad(node[0], joined({0, 0}, window.before), joined({0, 0}, window.after));
  return average_pool(padded, window.taps, {window.stride, 0, window.overhang, window.dilation});
}

Array lp_pool(const Node& node) {
  const Pooling window(node);
  const std::int64_t p = node.integer("p", 2);
  const Array means = average_pool(pow(abs(node[0]), p), window.taps, window.options(), true);
  return pow(means * element_count(window.taps), 1 / static_cast<double>(p));
}

Array global_lp_pool(const Node& node) {
  const std::int64_t p = node.integer("p", 2);
  return pow(sum(pow(abs(node[0]), p), axes_from(node[0], 2), true), 1 / static_cast<double>(p));
}

// Before this opset, ONNX counted the indices in the stated shape, and in the inferred one.
constexpr std::int64_t kUnpoolSettled = 22;

/// No window slides here, so it takes any number of spatial axes.
Array unpool(const Node& node) {
  const Array& x = node[0];
  expect(x.rank() > 2 && node[1].shape() == x.shape() && node.has_attribute("kernel_shape"),
         "it needs an image, an index for each element, and kernel_shape");
  const std::size_t rank = x.rank() - 2;
  const Integers taps = node.integers("kernel_shape", rank, 0);
  const Integers strides = node.integers("strides", rank, 1);
  const Integers pads = node.integers("pads", 2 * rank, 0);
  expect(std::ranges::min(taps) >= 1 && std::ranges::min(strides) >= 1,
         "kernel_shape and strides must be at least 1");
  Shape shape = x.shape();
  for (std::size_t axis = 0; axis < rank; ++axis) {
    shape[2 + axis] =
        (shape[2 + axis] - 1) * strides[axis] + taps[axis] - pads[axis] - pads[rank + axis];
  }
  if (node.has(2) && Shape(node.known_integers(2)) != shape) {
    if (node.opset() < kUnpoolSettled)
      throw UnsupportedError("MaxUnpool with another output_shape is ambiguous before opset 22");
    shape = Shape(node.known_integers(2));
  }
  return reshape(scatter_rows(zeros({element_count(shape), 1}, x.dtype()), node[1], x, "none"),
                 shape);
}

constexpr Operator kOperators[] = {
    {"AveragePool", 1, average, GRAFT_ONNX_WINDOW " ceil_mode count_include_pad"},
    {"GlobalAveragePool", 1,
     [](const Node& node) { return mean(node[0], axes_from(node[0], 2), true); }},
    {"GlobalLpPool", 1, global_lp_pool, "p"},
    {"GlobalMaxPool", 1,
     [](const Node& node) { return max(node[0], axes_from(node[0], 2), true); }},
    {"LpPool", 1, lp_pool, GRAFT_ONNX_WINDOW " ceil_mode p"},
    {"MaxPool", 1, largest, GRAFT_ONNX_WINDOW " ceil_mode storage_order", 2},
    {.name = "MaxUnpool",
     .inputs = {2, 3},
     .map = unpool,
     .attributes = "kernel_shape pads strides",
     .may_refuse = [](const NodeRecord& node) { return node.opset < kUnpoolSettled; }},
};

}  // namespace

Family pooling() { return {"Pooling", kOperators}; }

}  // namespace graft::onnx::detail
