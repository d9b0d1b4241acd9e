#include "image/patches.hpp"

#include "loops/workspace.hpp"

namespace graft::native {

bool has_patches(const ConvolutionGeometry& geometry) {
  const Window& window = geometry.params.window;
  const Shape& w = geometry.w.shape;
  const auto is_plain = [&](std::size_t i) {
    return w[kSpatial + i] == 3 && window.stride[i] == 1 && window.dilation[i] == 1;
  };
  return w.size() == 4 && geometry.params.groups == 1 && is_plain(0) && is_plain(1) &&
         std::min(w[0], w[1]) >= kMaxLanes;
}

Patches::Patches(const ConvolutionGeometry& geometry, const Layout& image, Index step, bool is_read)
    : image_(image),
      step_(step),
      side_(step),
      down_(divide_up(geometry.target().shape[2], step)),
      across_(divide_up(geometry.target().shape[3], step)),
      zeros_(is_read ? image.shape[1] * bytes_of(image.dtype) : 0) {
  for (Index& stride : image_.strides) {
    stride *= bytes_of(image.dtype);
  }
}

Index Patches::count(const ConvolutionGeometry& geometry, Index side) {
  const Shape& shape = geometry.target().shape;
  return shape[0] * divide_up(shape[2], side - 2) * divide_up(shape[3], side - 2);
}

Patches Patches::of_source(const ConvolutionGeometry& geometry, Index side) {
  Patches patches(geometry, geometry.source(), side - 2, true);
  const Index* const padding = geometry.params.window.pad_before;
  // The data gradient is a convolution of dy with the taps turned around.
  const bool backward = geometry.pass == Pass::data_gradient;
  patches.side_ = side;
  patches.top_ = backward ? padding[0] - 2 : -padding[0];
  patches.left_ = backward ? padding[1] - 2 : -padding[1];
  return patches;
}

Patches Patches::of_target(const ConvolutionGeometry& geometry, Index side) {
  return {geometry, geometry.target(), side - 2, geometry.pass == Pass::filter_gradient};
}

Patches::Pixels Patches::pixels_of(Index patch, std::byte* image) const {
  void* const outside = zeros_.empty() ? nullptr : const_cast<std::byte*>(zeros_.data());
  const Index line = patch / across_;
  const Index top = top_ + line % down_ * step_;
  const Index left = left_ + patch % across_ * step_;
  const Index origin = line / down_ * image_.strides[0];
  Pixels pixels;
  void** next = pixels.data();
  for (Index row = top; row < top + side_; ++row) {
    const Index start = origin + row * image_.strides[2];
    const Index width = row >= 0 && row < image_.shape[2] ? image_.shape[3] : 0;
    for (Index column = left; column < left + side_; ++column) {
      *next++ =
          column >= 0 && column < width ? image + (start + column * image_.strides[3]) : outside;
    }
  }
  return pixels;
}

}  // namespace graft::native
