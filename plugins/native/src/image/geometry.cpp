#include "image/geometry.hpp"

namespace graft::native {

Axes channels_last(std::size_t rank) {
  Axes order = Axes::iota(rank);
  std::rotate(order.begin() + 1, order.begin() + kSpatial, order.end());
  return order;
}

Operand& ConvolutionGeometry::result() {
  if (pass == Pass::forward) return y;
  return pass == Pass::data_gradient ? x : w;
}

std::vector<Operand> ConvolutionGeometry::operands() const {
  if (pass == Pass::forward) return {x, w, y};
  return pass == Pass::data_gradient ? std::vector{y, w, x} : std::vector{x, y, w};
}

Shape ConvolutionGeometry::padded_shape() const {
  const Window& window = params.window;
  Shape shape = x.shape;
  for (std::size_t i = 0, axis = kSpatial; axis < x.rank(); ++i, ++axis) {
    const Index reach =
        (y.shape[axis] - 1) * window.stride[i] + (w.shape[axis] - 1) * window.dilation[i] + 1;
    shape[axis] = std::max(window.pad_before[i] + x.shape[axis], reach);
  }
  return shape;
}

bool ConvolutionGeometry::is_mostly_padding() const {
  constexpr double kTolerated = 8;
  const Shape padded = padded_shape();
  double copied = 1;
  double useful = 1;
  for (std::size_t axis = kSpatial; axis < x.rank(); ++axis) {
    const auto read = static_cast<double>(y.shape[axis]) * static_cast<double>(w.shape[axis]);
    copied *= static_cast<double>(padded[axis]);
    useful *= std::max(read, static_cast<double>(x.shape[axis]));
  }
  return copied > kTolerated * useful;
}

bool ConvolutionGeometry::tiles_exactly() const {
  const Shape padded = padded_shape();
  for (std::size_t i = 0, axis = kSpatial; axis < x.rank(); ++i, ++axis) {
    const Index taps = w.shape[axis];
    const bool abut =
        params.window.stride[i] == taps && (taps == 1 || params.window.dilation[i] == 1);
    if (!abut || y.shape[axis] * taps != padded[axis]) return false;
  }
  return true;
}

std::optional<Index> ConvolutionGeometry::source_position(std::size_t axis, Index position,
                                                          Index tap) const {
  const Window& window = params.window;
  const Index stride = window.stride[axis - kSpatial];
  const Index shift = tap * window.dilation[axis - kSpatial] - window.pad_before[axis - kSpatial];
  const bool backward = pass == Pass::data_gradient;
  if (backward && (position - shift) % stride != 0) return std::nullopt;
  const Index found = backward ? (position - shift) / stride : position * stride + shift;
  if (found < 0 || found >= source().shape[axis]) return std::nullopt;
  return found;
}

Axis ConvolutionGeometry::axis(Index extent, Index x_stride, Index w_stride, Index y_stride) const {
  if (pass == Pass::forward) return {extent, {x_stride, w_stride, y_stride}};
  if (pass == Pass::data_gradient) return {extent, {y_stride, w_stride, x_stride}};
  return {extent, {x_stride, y_stride, w_stride}};
}

Nest ConvolutionGeometry::channel_axes(const Layout& image) const {
  const Index filters = w.shape[0] / params.groups;
  const Index channels = w.shape[1];
  return {axis(x.shape[0], image.strides[0], 0, y.strides[0]),
          axis(params.groups, image.strides[1] * channels, w.strides[0] * filters,
               y.strides[1] * filters),
          axis(filters, 0, w.strides[0], y.strides[1]),
          axis(channels, image.strides[1], w.strides[1], 0)};
}

Nest ConvolutionGeometry::spatial_axes(const Layout& image) const {
  const Window& window = params.window;
  Nest axes;
  for (std::size_t i = 0, at = kSpatial; at < x.rank(); ++i, ++at) {
    const Index positions = y.shape[at];
    const Index taps = w.shape[at];
    const Index stride = image.strides[at];
    axes.push_back(
        axis(positions, stride_times(stride, window.stride[i], positions), 0, y.strides[at]));
    axes.push_back(axis(taps, stride_times(stride, window.dilation[i], taps), w.strides[at], 0));
  }
  return axes;
}

Contraction ConvolutionGeometry::contraction(const Layout& image) const {
  Contraction result{x.dtype, channel_axes(image)};
  result.constant[kB] = has_constant_weights();
  if (pass == Pass::data_gradient && !tiles_exactly()) {
    // Each element of dy is scattered over its window, so that no product involves padding.
    result.overlapping = true;
    result.beta = 1;
    result.separate = {result.axes.front()};
    result.axes.erase(result.axes.begin());
    // Threads share few images by their channels, in blocks that still fill a tile.
    constexpr Index kEnoughParts = 8;
    constexpr Index kChannelUnit = 8;
    constexpr Index kLeastChannels = 32;
    Axis& channel = params.groups > w.shape[1] ? result.axes.front() : result.axes.back();
    Index parts = 1;
    while (parts * x.shape[0] < kEnoughParts && channel.extent >= 2 * parts * kLeastChannels &&
           channel.extent % (2 * parts * kChannelUnit) == 0) {
      parts *= 2;
    }
    channel.extent /= parts;
    result.separate.push_back({parts, {}});
    advance(result.separate.back().strides, channel, channel.extent);
  }
  std::ranges::copy(spatial_axes(image), std::back_inserter(result.axes));
  return result;
}

}  // namespace graft::native
