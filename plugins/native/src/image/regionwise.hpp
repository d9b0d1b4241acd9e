#pragma once

#include "image/panelled.hpp"
#include "image/regions.hpp"

namespace graft::native {

/// A padded 2-D convolution, or its data gradient, whose sums are short enough to take whole.
/// Pixels that have the same taps inside the image are the rows of one product, whose tiles sum all
/// terms and store into the result. It neither copies nor multiplies any padding.
class Regionwise : public PanelledConvolution {
 public:
  static bool suits(const ConvolutionGeometry& geometry, const Machine& machine);
  /// Where both suit.
  static bool beats_tapwise(const ConvolutionGeometry& geometry, const Machine& machine);
  Regionwise(const ConvolutionGeometry& geometry, const Machine& machine,
             const OptionalEpilogue& epilogue);

 private:
  /// A line of one image: its offsets, and the number of its region down the image.
  struct Line {
    Index source, result, region;
  };

  std::string_view name() const override { return "regionwise"; }
  Index slot_bytes() const override { return slot_bytes_; }
  void store_weights(Index panel, Range channels, const std::byte* taps,
                     std::byte* weights) const override;
  /// A block's units are lines of the result.
  void do_block(const Block& block) const override;
  std::span<const Place> list_pixels(Range lines, Index region, Place* places) const;

  Index tap_count_, slot_bytes_;
  std::vector<Line> lines_;
  std::vector<Region> across_;
  std::vector<std::vector<Step>> steps_;  ///< By the region down the image, then by that across.
};

}  // namespace graft::native
