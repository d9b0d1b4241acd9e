#include <fmt/format.h>

#include <cmath>
#include <graft/capabilities/window.hpp>
#include <graft/graph/elementwise.hpp>
#include <graft/graph/products.hpp>
#include <graft/graph/views.hpp>
#include <graft/nn/layers.hpp>

namespace graft::nn {
namespace {

struct Affine {
  Array weight, bias;
};

/// `shape` is the weight's: the outputs, then all that each one reads.
Affine affine_parameters(const Array& x, const Scope& scope, const Shape& shape) {
  if (!is_float(x.dtype()))
    throw ShapeError("it needs floats, not " + to_string(x) + "; cast first");
  const auto inputs = static_cast<double>(element_count(shape.subrange(1, shape.size())));
  const double bound = inputs > 0 ? 1 / std::sqrt(inputs) : 0;
  const DType dtype = is_half(x.dtype()) ? DType::f32 : x.dtype();
  return {scope.parameter("weight", dtype, shape, {-bound, bound}),
          scope.parameter("bias", dtype, {shape[0]}, {-bound, bound})};
}

}  // namespace

Layer dense(std::int64_t outputs) {
  return [=](const Array& x, const Scope& scope) {
    const auto [weight, bias] = affine_parameters(x, scope, {outputs, x.extent(-1)});
    return matmul(x, transpose(weight)) + bias;
  };
}

Layer conv(std::int64_t filters, const PerAxis& size, const ConvolutionOptions& options) {
  return [=](const Array& x, const Scope& scope) {
    const Dims taps = size.for_rank(spatial_rank(x.shape()));
    Shape weight_shape{filters, x.extent(1) / std::max<std::int64_t>(options.groups, 1)};
    Shape bias_shape{filters};
    for (const std::int64_t extent : taps) {
      weight_shape.push_back(extent);
      bias_shape.push_back(1);
    }
    const auto [weight, bias] = affine_parameters(x, scope, weight_shape);
    return convolution(x, weight, options) + reshape(bias, bias_shape);
  };
}

Layer max_pool(const PerAxis& size, const PoolOptions& options) {
  return [=](const Array& x) { return graft::max_pool(x, size, options); };
}

Layer flatten() {
  return [](const Array& x) {
    const std::int64_t batch = x.extent(0);
    return reshape(x, {batch, element_count(x.shape().subrange(1, x.rank()))});
  };
}

Layer sequence(std::vector<Layer> layers) {
  return [layers = std::move(layers)](Array x, const Scope& scope) {
    for (std::size_t i = 0; i < layers.size(); ++i) {
      try {
        x = layers[i](x, scope / std::to_string(i));
      } catch (const ShapeError& error) {
        throw ShapeError(fmt::format("layer {}, given {}: {}", i, to_string(x), error.what()));
      }
    }
    return x;
  };
}

}  // namespace graft::nn
