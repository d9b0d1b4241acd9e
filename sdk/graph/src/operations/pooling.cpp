#include <graft/capabilities/lrn.hpp>
#include <graft/graph/derivatives.hpp>
#include <graft/graph/elementwise.hpp>
#include <graft/graph/reductions.hpp>
#include <graft/graph/views.hpp>
#include <limits>

#include "operations/windows.hpp"

namespace graft {
namespace detail {
namespace {

constexpr std::int64_t kTapAxis = 2;

/// The columns of x, with padding that never wins a maximum.
Array candidates(const Array& x, const Windows& windows) {
  return where(taps_inside(windows, x.shape()), columns_of(x, windows),
               -std::numeric_limits<double>::infinity());
}

/// A pooled array as [batch, channels, 1, positions], to broadcast over the taps.
Array by_position(const Array& y) {
  return reshape(y, {y.extent(0), y.extent(1), 1, element_count(spatial_shape(y.shape()))});
}

/// What each position's sum is divided by.
Array divisors(const AveragePool::Params& params, const Shape& image, DType dtype) {
  const Array inside = taps_inside(AveragePool::windows(params), image);
  if (params.count_padding != 0) return full({}, inside.extent(0), dtype);
  return maximum(sum(cast(inside, dtype), 0), 1);
}

}  // namespace

template <>
struct Rules<MaxPoolGradient> : OverSamples<> {
  static Array lower(const Windows& windows, Inputs inputs, const Shape& image) {
    const Array values = candidates(stop_gradient(inputs[0]), windows);
    const Array inside = taps_inside(windows, image);
    const Array wins = inside & ((values == max(values, kTapAxis, true)) | isnan(values));
    const Array first = expand_dims(arange(inside.extent(0)), 1) == argmax(wins, kTapAxis, true);
    return sum_of_columns(where(first, by_position(inputs[1]), 0), windows, image);
  }
};

template <>
struct Rules<MaxPool> : OverSamples<> {
  static Array pull_back(const Windows& windows, const Array& y, const Array& dy,
                         std::size_t /*input*/) {
    const Array& x = input_of(y, 0);
    return call<MaxPoolGradient>(windows, {x, dy}, x.shape());
  }

  static Array lower(const Windows& windows, Inputs inputs, const Shape& y) {
    return reshape(max(candidates(inputs[0], windows), kTapAxis), y);
  }
};

template <>
struct Rules<AveragePoolGradient> : OverSamples<> {
  static Array lower(const AveragePool::Params& params, Inputs inputs, const Shape& image) {
    const Windows windows = AveragePool::windows(params);
    const Array shares = by_position(inputs[0]) / divisors(params, image, inputs[0].dtype());
    const Shape columns = joined({image[0], image[1]}, taps_inside(windows, image).shape());
    return sum_of_columns(broadcast_to(shares, columns), windows, image);
  }
};

template <>
struct Rules<AveragePool> : OverSamples<> {
  static Array pull_back(const AveragePool::Params& params, const Array& y, const Array& dy,
                         std::size_t /*input*/) {
    return call<AveragePoolGradient>(params, {dy}, input_of(y, 0).shape());
  }

  static Array lower(const AveragePool::Params& params, Inputs inputs, const Shape& y) {
    const Array& x = inputs[0];
    const Array sums = sum(columns_of(x, AveragePool::windows(params)), kTapAxis);
    return reshape(sums / divisors(params, x.shape(), x.dtype()), y);
  }
};

template <>
struct Rules<Lrn> : OverSamples<> {
  static Array pull_back(const Lrn::Params& params, const Array& y, const Array& dy,
                         std::size_t input);

  /// The window over the channels is a pooling, of an image whose rows they are.
  static Array lower(const Lrn::Params& params, Inputs inputs, const Shape& shape) {
    const Array& x = inputs[0];
    if (x.size() == 0) return x;
    const Array squares = reshape(square(x), {shape[0], 1, shape[1], -1});
    // No window needs to reach past every channel.
    const std::int64_t before = std::min((params.size - 1) / 2, shape[1] - 1);
    const std::int64_t after = std::min(params.size / 2, shape[1] - 1);
    const std::int64_t taps = before + 1 + after;
    const PoolOptions around{.stride = 1, .padding = {before, 0}, .padding_after = {after, 0}};
    const Array means = reshape(average_pool(squares, {taps, 1}, around, true), shape);
    const double alpha =
        params.alpha * (static_cast<double>(taps) / static_cast<double>(params.size));
    return x * exp(-params.beta * log(params.bias + alpha * means));
  }
};

template <>
struct Rules<LrnGradient> : OverSamples<> {
  static Array lower(const Lrn::Params& params, Inputs inputs, const Shape& shape) {
    const std::vector<Array> x = as_variables({inputs[0]});
    const Array y = Rules<Lrn>::lower(params, x, shape);
    return detail::pull_back({&y, 1}, inputs.subspan(1), x)[0];
  }
};

Array Rules<Lrn>::pull_back(const Lrn::Params& params, const Array& y, const Array& dy,
                            std::size_t /*input*/) {
  return call<LrnGradient>(params, {input_of(y, 0), dy}, y.shape());
}

namespace {

/// The windows of a pooling, and the shape that it gives.
std::pair<Windows, Shape> pooling(std::string_view name, const Array& x, const PerAxis& size,
                                  const PoolOptions& options) {
  return checked(name, {x}, [&] {
    const Windows windows = windows_of(size, options.stride.empty() ? size : options.stride,
                                       options, spatial_rank(x.shape()));
    return std::pair(windows, MaxPool::output_shape(windows, x.shape()));
  });
}

}  // namespace
}  // namespace detail

Array max_pool(const Array& x, const PerAxis& size, const PoolOptions& options) {
  const auto [windows, shape] = detail::pooling("max_pool", x, size, options);
  return detail::call<MaxPool>(windows, {x}, shape);
}

Array average_pool(const Array& x, const PerAxis& size, const PoolOptions& options,
                   bool count_padding) {
  const auto [windows, shape] = detail::pooling("average_pool", x, size, options);
  const AveragePool::Params params{
      {windows.size[0], windows.size[1], windows.size[2]}, windows.window, count_padding ? 1U : 0U};
  return detail::call<AveragePool>(params, {x}, shape);
}

Array lrn(const Array& x, const graft_lrn_params& params) {
  return detail::call<Lrn>(params, {x}, x.shape());
}

}  // namespace graft
