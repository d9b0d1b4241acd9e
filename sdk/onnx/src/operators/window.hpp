// The attributes that convolutions and poolings share.
#pragma once

#include <graft/capabilities/window.hpp>

#include "trace/node.hpp"

/// As the table lists them. A macro, so that an operator's own can follow in one literal.
#define GRAFT_ONNX_WINDOW \
  "auto_pad=NOTSET|SAME_UPPER|SAME_LOWER|VALID dilations kernel_shape pads strides"

namespace graft::onnx::detail {

/// One entry in each list for each spatial axis of the node's first input.
struct SlidingWindow {
  /// The attributes as they stand, for a window of so many taps.
  SlidingWindow(const Node& node, const Dims& extents);
  /// For a pooling, whose attribute gives its size.
  explicit SlidingWindow(const Node& node);

  /// How many input positions it spans.
  std::int64_t reach(std::size_t axis) const { return (taps[axis] - 1) * dilation[axis] + 1; }
  /// Splits padding between the two ends. An odd one goes after only for SAME_UPPER.
  void share_padding(const Node& node, std::size_t axis, std::int64_t total);
  /// Applies `auto_pad` for sliding over the node's first input.
  void fit(const Node& node);

  Dims taps, stride, dilation, before, after;
};

}  // namespace graft::onnx::detail
