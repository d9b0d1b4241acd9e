// The activations that recurrent operators also name.
#pragma once

#include <graft/graph.hpp>

namespace graft::onnx::detail {

inline Array leaky_relu(const Array& x, const ArrayOrNumber& slope) {
  return where(x < 0, slope * x, x);
}

/// The minimum keeps exp finite, and with it the gradient, on the side that is not chosen.
inline Array elu(const Array& x, double alpha) {
  return where(x < 0, alpha * expm1(minimum(x, 0)), x);
}

inline Array hard_sigmoid(const Array& x, double alpha, double beta) {
  return clip(alpha * x + beta, 0, 1);
}

inline Array softplus(const Array& x) { return maximum(x, 0) + log1p(exp(-abs(x))); }
inline Array softsign(const Array& x) { return x / (1 + abs(x)); }

}  // namespace graft::onnx::detail
