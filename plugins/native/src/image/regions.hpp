#pragma once

#include "image/geometry.hpp"

namespace graft::native {

/// Pixels of a pass's result that have the same taps inside the source, and the terms of their
/// sums. In their offsets, a is the source, b the weights and c the result.
struct Region {
  std::vector<Place> pixels;
  std::vector<Step> steps;

  /// One pixel, whose terms are the source's channels. `strides` are theirs.
  static Region of_channels(const ConvolutionGeometry& geometry, Step strides);
  /// Those of one spatial axis. `strides` are of a source's position, a tap and a result's.
  static std::vector<Region> along(const ConvolutionGeometry& geometry, std::size_t axis,
                                   const Offsets& strides);
  /// Every sum of a pixel of each, and likewise of their steps.
  Region combined_with(const Region& inner) const;
};

}  // namespace graft::native
