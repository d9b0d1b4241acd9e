#include "operators/convolutions.hpp"

#include "operators/table.hpp"
#include "operators/window.hpp"

namespace graft::onnx::detail {
namespace {

SlidingWindow window_for(const Node& node, const Array& w) {
  return {node, w.shape().subrange(w.rank() - spatial_rank(w.shape()), w.rank())};
}

ConvolutionOptions options_of(const Node& node, const SlidingWindow& window) {
  return {window.stride, window.before, window.after, window.dilation, node.integer("group", 1)};
}

Array transposed(const Node& node) {
  const Array& x = node[0];
  SlidingWindow window = window_for(node, node[1]);
  const std::size_t rank = window.taps.size();
  const Integers extra = node.integers("output_padding", rank, 0);
  const Integers sizes = node.integers("output_shape", rank, 0);
  const bool has_sizes = node.has_attribute("output_shape");
  // Padding is cut from the whole result. Where it is negative, zeros are added.
  Dims zeros_before{0, 0};
  Dims zeros_after{0, 0};
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const std::int64_t spread = x.shape()[2 + axis] * window.stride[axis];
    const std::int64_t whole = spread - window.stride[axis] + window.reach(axis) + extra[axis];
    if (has_sizes || node.text("auto_pad", "NOTSET").starts_with("SAME")) {
      const std::int64_t total = whole - (has_sizes ? sizes[axis] : spread);
      window.share_padding(node, axis, std::max<std::int64_t>(total, 0));
      window.after[axis] += std::min<std::int64_t>(total, 0);
    }
    window.after[axis] -= extra[axis];
    zeros_before.push_back(std::max<std::int64_t>(-window.before[axis], 0));
    zeros_after.push_back(std::max<std::int64_t>(-window.after[axis], 0));
    window.before[axis] += zeros_before.back();
    window.after[axis] += zeros_after.back();
  }
  const Array y = transposed_convolution(x, node[1], options_of(node, window));
  return with_bias(pad(y, zeros_before, zeros_after), node.optional(2));
}

Array biased(const Node& node) {
  return with_bias(convolution(node[0], node[1], options_for(node, node[1])), node.optional(2));
}

constexpr Operator kOperators[] = {
    {"Conv", {2, 3}, biased, GRAFT_ONNX_WINDOW " group"},
    {"ConvTranspose", {2, 3}, transposed, GRAFT_ONNX_WINDOW " group output_padding output_shape"},
};

}  // namespace

ConvolutionOptions options_for(const Node& node, const Array& w) {
  SlidingWindow window = window_for(node, w);
  window.fit(node);
  return options_of(node, window);
}

Array with_bias(const Array& y, const Array& bias) {
  return bias.has_value() ? y + broadcast_to(along(bias, 1, y.rank()), y.shape()) : y;
}

Family convolutions() { return {"Convolutions", kOperators}; }

}  // namespace graft::onnx::detail
