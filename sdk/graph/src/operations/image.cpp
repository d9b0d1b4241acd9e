#include <algorithm>
#include <graft/capabilities/convolution.hpp>
#include <graft/capabilities/pool.hpp>
#include <graft/graph/image.hpp>

#include "operations/call.hpp"

namespace graft {
namespace detail {

using ConvolutionParams = Convolution::Params;

// A convolution and its two gradients are the derivatives of one form that is linear in x, w and
// dy, so each one's derivatives are the other two.

template <>
struct Rules<Convolution> {
  static Array pull_back(const ConvolutionParams& params, const Array& y, const Array& dy,
                         std::size_t input);
};

template <>
struct Rules<ConvolutionDataGradient> {
  static Array pull_back(const ConvolutionParams& params, const Array& dx, const Array& ddx,
                         std::size_t input);
};

template <>
struct Rules<ConvolutionFilterGradient> {
  static Array pull_back(const ConvolutionParams& params, const Array& dw, const Array& ddw,
                         std::size_t input) {
    const Array& x = input_of(dw, 0);
    const Array& dy = input_of(dw, 1);
    return input == 0 ? call<ConvolutionDataGradient>(params, {dy, ddw}, x.shape())
                      : call<Convolution>(params, {x, ddw}, dy.shape());
  }
};

Array Rules<Convolution>::pull_back(const ConvolutionParams& params, const Array& y,
                                    const Array& dy, std::size_t input) {
  const Array& x = input_of(y, 0);
  const Array& w = input_of(y, 1);
  return input == 0 ? call<ConvolutionDataGradient>(params, {dy, w}, x.shape())
                    : call<ConvolutionFilterGradient>(params, {x, dy}, w.shape());
}

Array Rules<ConvolutionDataGradient>::pull_back(const ConvolutionParams& params, const Array& dx,
                                                const Array& ddx, std::size_t input) {
  const Array& dy = input_of(dx, 0);
  const Array& w = input_of(dx, 1);
  return input == 0 ? call<Convolution>(params, {ddx, w}, dy.shape())
                    : call<ConvolutionFilterGradient>(params, {ddx, dy}, w.shape());
}

template <>
struct Rules<MaxPool> {
  static Array pull_back(const MaxPool::Params& params, const Array& y, const Array& dy,
                         std::size_t /*input*/) {
    const Array& x = input_of(y, 0);
    return call<MaxPoolGradient>(params, {x, dy}, x.shape());
  }
};

}  // namespace detail

namespace {

void spread(const PerAxis& values, std::size_t rank, std::int64_t* target) {
  std::ranges::copy(values.for_rank(rank), target);
}

template <class Options>
Window window_of(const Options& options, const PerAxis& stride, std::size_t rank) {
  Window window;
  spread(stride, rank, window.stride);
  spread(options.dilation, rank, window.dilation);
  spread(options.padding, rank, window.pad_before);
  spread(options.padding_after.empty() ? options.padding : options.padding_after, rank,
         window.pad_after);
  return window;
}

}  // namespace

Dims PerAxis::for_rank(std::size_t rank) const {
  expect(size() == 1 || size() == rank,
         "a size or option needs one number, or one for each spatial axis");
  return size() == 1 ? Dims::filled(rank, back()) : Dims(*this);
}

Array convolution(const Array& x, const Array& w, const ConvolutionOptions& options) {
  Convolution::Params params{.groups = options.groups};
  const Shape shape = detail::checked("convolution", {x, w}, [&] {
    params.window = window_of(options, options.stride, spatial_rank(x.shape()));
    return Convolution::output_shape(params, x.shape(), w.shape());
  });
  return detail::call<Convolution>(params, {x, w}, shape);
}

Array max_pool(const Array& x, const PerAxis& size, const PoolOptions& options) {
  MaxPool::Params params;
  const Shape shape = detail::checked("max_pool", {x}, [&] {
    const std::size_t rank = spatial_rank(x.shape());
    spread(size, rank, params.size);
    params.window = window_of(options, options.stride.empty() ? size : options.stride, rank);
    return MaxPool::output_shape(params, x.shape());
  });
  return detail::call<MaxPool>(params, {x}, shape);
}

}  // namespace graft
