#pragma once

#include "trace/node.hpp"

namespace graft::onnx::detail {

/// The convolution that a node's attributes describe, with no bias.
Array convolve(const Node& node, const Array& x, const Array& w);

/// Adds a number for each channel, if there are any.
Array with_bias(const Array& y, const Array& bias);

}  // namespace graft::onnx::detail
