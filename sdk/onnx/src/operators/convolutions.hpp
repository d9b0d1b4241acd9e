#pragma once

#include "trace/node.hpp"

namespace graft::onnx::detail {

/// What a node's attributes say of the convolution of its first input with w.
ConvolutionOptions options_for(const Node& node, const Array& w);

/// Adds a number for each channel, if there are any.
Array with_bias(const Array& y, const Array& bias);

}  // namespace graft::onnx::detail
