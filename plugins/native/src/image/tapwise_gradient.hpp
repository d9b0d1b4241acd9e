#pragma once

#include "image/interleaved.hpp"
#include "image/panels.hpp"

namespace graft::native {

/// The filter gradient of a 2-D convolution with many channels, as a matrix product for each tap,
/// which sums over the pixels at which that tap lies inside the image. A task takes some channels
/// and some filters through the whole batch, so no sum is ever split.
class TapwiseFilterGradient : public InterleavedConvolution {
 public:
  static bool suits(const ConvolutionGeometry& geometry, const Machine& machine);
  TapwiseFilterGradient(const ConvolutionGeometry& geometry, const Machine& machine);

  std::vector<plugin::Packing> packings() const override { return {}; }
  void pack(graft_buffer /*source*/, graft_buffer /*packed*/) const override {}

 private:
  /// A tap on one axis: the positions of dy at which it lies inside x, and its offset at the first.
  struct Reach {
    Range positions;
    Index source, step;
  };
  struct Task {
    Range channels;
    Index panel;
    std::byte* slot;
  };

  std::vector<Reach> reaches_along(std::size_t axis) const;
  void share_out();
  Index scratch_bytes() const override;
  void compute(const Restaging::Addresses& operands, const Ending& ending,
               std::byte* scratch) const override;
  void do_panel(const Task& task, const Restaging::Addresses& operands) const;
  void store_sums(const Task& task, std::byte* dw) const;
  void pack_slopes(const Task& task, Range lines, const std::byte* dy) const;
  std::span<const Step> list_pixels(Range lines, Index tap, Step* steps) const;
  std::span<const std::byte> share_of_next(Range lines, Index tap, const std::byte* x) const;

  const Machine& machine_;
  const FloatRoutines& floats_;
  std::vector<Reach> down_, across_;
  Index tap_count_, line_count_, block_lines_;
  FilterPanels panels_;  ///< Of dy, with a block's pixels for their rows.
  Index channel_parts_, filter_parts_;
  /// One panel's sums as [channel][tap][filter], then a block of that panel, then lists of pixels,
  /// and a gap.
  WorkspaceLayout slot_;
  Index slopes_offset_, list_offset_;
  std::vector<Place> rows_;
  bool fetches_;
};

}  // namespace graft::native
