#pragma once

#include <graft/capabilities/convolution.hpp>
#include <optional>

#include "product/contraction.hpp"

namespace graft::native {

/// The first spatial axis of an image.
inline constexpr std::size_t kSpatial = 2;

/// [batch, spatial..., channels]
Axes channels_last(std::size_t rank);

/// The same stride for `turns` elements, and none where nothing would ever be that far apart.
constexpr Index stride_times(Index stride, Index turns, Index extent) {
  return extent == 1 ? 0 : stride * turns;
}

/// Which of a convolution's three tensors is computed from the other two.
enum class Pass { forward, data_gradient, filter_gradient };

/// A convolution or a gradient of one. x, w and y stand for their gradients too.
struct ConvolutionGeometry {
  Pass pass;
  Convolution::Params params;
  Operand x, w, y;

  static ConvolutionGeometry of(const Problem<Convolution>& problem) {
    return {Pass::forward, problem.params, problem.x, problem.w, problem.y};
  }
  static ConvolutionGeometry of(const Problem<ConvolutionDataGradient>& problem) {
    return {Pass::data_gradient, problem.params, problem.dx, problem.w, problem.dy};
  }
  static ConvolutionGeometry of(const Problem<ConvolutionFilterGradient>& problem) {
    return {Pass::filter_gradient, problem.params, problem.x, problem.dw, problem.dy};
  }

  Operand& result();
  /// The image that the forward pass or the data gradient reads, and the one that it writes.
  const Operand& source() const { return pass == Pass::data_gradient ? y : x; }
  const Operand& target() const { return pass == Pass::data_gradient ? x : y; }
  /// Of x and y together.
  Index image_bytes() const { return (x.size() + y.size()) * static_cast<Index>(size_of(x.dtype)); }
  /// In the capability's order.
  std::vector<Operand> operands() const;
  bool has_constant_weights() const { return pass != Pass::filter_gradient && w.constant; }
  /// x's shape with as much of the padding as windows reach.
  Shape padded_shape() const;
  /// Whether padding is so wide that a padded copy of x would be mostly never read.
  bool is_mostly_padding() const;
  /// Whether each element of the padded x lies in exactly one window.
  bool tiles_exactly() const;

  /// Where along a spatial axis a tap meets the source, for a position of the target. Nothing if it
  /// meets padding, or falls between two strides.
  std::optional<Index> source_position(std::size_t axis, Index position, Index tap) const;

  /// The image, group, filter and channel, with strides in the capability's order of operands.
  Nest channel_axes(const Layout& image) const;
  /// The position and the tap on each spatial axis, likewise.
  Nest spatial_axes(const Layout& image) const;
  /// The whole pass on `image`, which is x with its padding.
  Contraction contraction(const Layout& image) const;

 private:
  Axis axis(Index extent, Index x_stride, Index w_stride, Index y_stride) const;
};

}  // namespace graft::native
