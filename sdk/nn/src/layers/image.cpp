#include <graft/capabilities/window.hpp>
#include <graft/graph/joining.hpp>
#include <graft/nn/layers/image.hpp>

#include "layers/parameters.hpp"

namespace graft::nn {
namespace {

/// `front`, then a number for each of x's spatial axes.
Dims with_spatial(Dims front, const PerAxis& values, const Array& x) {
  for (const std::int64_t value : values.for_rank(spatial_rank(x.shape()))) {
    front.push_back(value);
  }
  return front;
}

Axes spatial_axes(const Array& x) {
  return Dims::iota(2 + spatial_rank(x.shape())).subrange(2, x.rank());
}

struct Filters {
  std::int64_t count;
  PerAxis size;
  ConvOptions options;
  std::optional<PerAxis> output_padding;  ///< Set if the convolution is transposed.

  Array operator()(const Array& x, const Scope& scope) const {
    spatial_rank(x.shape());
    const std::int64_t channels = x.extent(1);
    const std::int64_t groups = options.groups;
    expect(groups >= 1 && channels % groups == 0 && count % groups == 0,
           "the groups must divide the channels and the filters");
    const Shape shape = with_spatial(
        output_padding ? Dims{channels, count / groups} : Dims{count, channels / groups}, size, x);
    const Initial initial = for_inputs(element_count(shape.subrange(1, shape.size())));
    const Array weight = scope.parameter("weight", x.dtype(), shape, initial);
    const ConvolutionOptions window{options.stride, options.padding, options.padding_after,
                                    options.dilation, groups};
    Array y = output_padding ? transposed_convolution(x, weight, window, *output_padding)
                             : convolution(x, weight, window);
    if (!options.bias) return y;
    return y + per_channel(scope.parameter("bias", x.dtype(), {count}, initial), x.rank());
  }
};

}  // namespace

Layer conv(std::int64_t filters, const PerAxis& size, const ConvOptions& options) {
  return {"conv", Filters{filters, size, options, std::nullopt}};
}

Layer transposed_conv(std::int64_t filters, const PerAxis& size, const ConvOptions& options,
                      const PerAxis& output_padding) {
  return {"transposed_conv", Filters{filters, size, options, output_padding}};
}

Layer max_pool(const PerAxis& size, const PoolOptions& options) {
  return {"max_pool", [=](const Array& x) { return graft::max_pool(x, size, options); }};
}

Layer average_pool(const PerAxis& size, const PoolOptions& options, bool count_padding) {
  return {"average_pool",
          [=](const Array& x) { return graft::average_pool(x, size, options, count_padding); }};
}

Layer global_max_pool() {
  // As a pooling, so that the first of equal elements takes the gradient, as in the others.
  return {"global_max_pool", [](const Array& x) {
            const Shape whole = x.shape().subrange(x.rank() - spatial_rank(x.shape()), x.rank());
            return graft::reshape(graft::max_pool(x, whole), x.shape().subrange(0, 2));
          }};
}

Layer global_average_pool() {
  return {"global_average_pool", [](const Array& x) { return mean(x, spatial_axes(x)); }};
}

Layer pad(const PerAxis& before, const PerAxis& after, double value) {
  return {"pad", [=](const Array& x) {
            return graft::pad(x, with_spatial({0, 0}, before, x), with_spatial({0, 0}, after, x),
                              value);
          }};
}

Layer crop(const PerAxis& before, const PerAxis& after) {
  return {"crop", [=](const Array& x) {
            const Dims start = with_spatial({0, 0}, before, x);
            const Dims end = with_spatial({0, 0}, after, x);
            Array y = x;
            for (const std::int64_t axis : spatial_axes(x)) {
              expect(start[axis] >= 0 && end[axis] >= 0 && start[axis] < x.extent(axis) - end[axis],
                     "it must remove no negative count, and leave an element on each axis");
              y = slice(y, axis, {start[axis], x.extent(axis) - end[axis]});
            }
            return y;
          }};
}

}  // namespace graft::nn
