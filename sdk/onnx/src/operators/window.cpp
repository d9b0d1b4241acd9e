#include "operators/window.hpp"

#include <algorithm>

namespace graft::onnx::detail {

SlidingWindow::SlidingWindow(const Node& node, const Dims& extents) : taps(extents) {
  const std::size_t rank = spatial_rank(node[0].shape());
  expect(taps.size() == rank, "the filters need as many axes as the input");
  expect(
      !node.has_attribute("kernel_shape") || Dims(node.integers("kernel_shape", rank, 0)) == taps,
      "kernel_shape must be that of the filters");
  stride = Dims(node.integers("strides", rank, 1));
  dilation = Dims(node.integers("dilations", rank, 1));
  for (const Dims& list : {taps, stride, dilation}) {
    expect(moderate(std::ranges::max(list)) >= 1 && std::ranges::min(list) >= 1,
           "kernel_shape, strides and dilations must be at least 1");
  }
  const Dims pads(node.integers("pads", 2 * rank, 0));
  expect(node.text("auto_pad", "NOTSET") == "NOTSET" || pads == Dims::filled(2 * rank, 0),
         "it has both pads and auto_pad");
  before = pads.subrange(0, rank);
  after = pads.subrange(rank, 2 * rank);
}

SlidingWindow::SlidingWindow(const Node& node)
    : SlidingWindow(node, Dims(node.integers("kernel_shape", spatial_rank(node[0].shape()), 0))) {}

void SlidingWindow::share_padding(const Node& node, std::size_t axis, std::int64_t total) {
  const std::int64_t half = total >> 1;  // Rounds down a negative total too.
  before[axis] = node.text("auto_pad", "NOTSET") == "SAME_UPPER" ? half : total - half;
  after[axis] = total - before[axis];
}

void SlidingWindow::fit(const Node& node) {
  if (!node.text("auto_pad", "NOTSET").starts_with("SAME")) return;
  for (std::size_t axis = 0; axis < taps.size(); ++axis) {
    const std::int64_t extent = node[0].shape()[2 + axis];
    const std::int64_t last_start = (extent - 1) / stride[axis] * stride[axis];
    share_padding(node, axis, std::max<std::int64_t>(last_start + reach(axis) - extent, 0));
  }
}

}  // namespace graft::onnx::detail
