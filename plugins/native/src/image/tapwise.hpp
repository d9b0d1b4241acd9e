#pragma once

#include "image/panelled.hpp"
#include "image/stray_filters.hpp"

namespace graft::native {

/// A 2-D convolution with many channels, or its data gradient, as a sum of matrix products: one for
/// each tap, on the pixels at which that tap lies inside the image. It neither copies nor
/// multiplies any padding.
class Tapwise : public PanelledConvolution {
 public:
  static bool suits(const ConvolutionGeometry& geometry, const Machine& machine);
  Tapwise(const ConvolutionGeometry& geometry, const Machine& machine,
          const OptionalEpilogue& epilogue);

 private:
  /// A tap on one axis: for each position of the result, an offset in the source if it has one.
  using Reach = std::vector<std::optional<Index>>;

  std::vector<Reach> reaches_along(std::size_t axis) const;
  std::string_view name() const override { return "tapwise"; }
  Index slot_bytes() const override { return slot_.size(); }
  void store_weights(Index panel, Range channels, const std::byte* taps,
                     std::byte* weights) const override;
  /// A block's units are lines of the result.
  void do_block(const Block& block) const override;
  bool has_strays(Index panel) const { return strays_ && panel + 1 == panels().count(); }
  std::span<const Place> list_pixels(Range lines, Index tap, Place* places) const;

  Layout result_;
  std::vector<Reach> down_, across_;
  Index tap_count_, block_pixels_;
  std::optional<StrayFilters> strays_;
  /// One panel's sums, and then the list of pixels for each tap.
  WorkspaceLayout slot_;
  Index lists_offset_, places_offset_;
};

}  // namespace graft::native
