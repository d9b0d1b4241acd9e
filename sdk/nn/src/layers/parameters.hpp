// What the layers with weights have in common.
#pragma once

#include <cmath>
#include <graft/graph/elementwise.hpp>
#include <graft/graph/products.hpp>
#include <graft/graph/views.hpp>
#include <graft/nn/scope.hpp>

namespace graft::nn {

/// Uniform within 1 / sqrt(count) of zero: PyTorch's range for weights that sum so many inputs.
inline Initial for_inputs(std::int64_t count) {
  const double bound = count > 0 ? 1 / std::sqrt(static_cast<double>(count)) : 0;
  return Initial::uniform(-bound, bound);
}

/// x weight' + bias, where the bias may hold nothing.
inline Array linear(const Array& x, const Array& weight, const Array& bias) {
  const Array product = matmul(x, graft::transpose(weight));
  return bias.has_value() ? product + bias : product;
}

/// A vector with an element for each channel, shaped to broadcast over [batch, channels, ...].
inline Array per_channel(const Array& vector, std::size_t rank) {
  Shape shape = Dims::filled(rank, 1);
  shape[1] = vector.size();
  return graft::reshape(vector, shape);
}

}  // namespace graft::nn
