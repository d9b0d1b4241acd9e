#pragma once

#include "image/geometry.hpp"

namespace graft::native {

/// Whether a convolution is 2-D, with one group of 3 x 3 taps and neither stride nor dilation, and
/// has a vector of channels and of filters on any machine.
bool has_patches(const ConvolutionGeometry& geometry);

/// The squares into which Winograd's method cuts an image. Those of a source overlap.
class Patches {
 public:
  static constexpr Index kMostPixels = 36;
  using Pixels = std::array<void*, kMostPixels>;

  /// How many patches of this side a pass has.
  static Index count(const ConvolutionGeometry& geometry, Index side);
  static Patches of_source(const ConvolutionGeometry& geometry, Index side);
  /// Each is two pixels smaller than `side`. Pixels outside the image are null, unless it is read.
  static Patches of_target(const ConvolutionGeometry& geometry, Index side);

  /// The addresses of a patch's pixels, row by row. Those outside a source point to zeros.
  Pixels pixels_of(Index patch, std::byte* image) const;

 private:
  Patches(const ConvolutionGeometry& geometry, const Layout& image, Index step, bool is_read);

  Layout image_;  ///< With strides in bytes.
  Index step_, side_, down_, across_;
  Index top_ = 0, left_ = 0;
  std::vector<std::byte> zeros_;
};

}  // namespace graft::native
