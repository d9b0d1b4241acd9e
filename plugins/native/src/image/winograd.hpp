#pragma once

#include "image/panelled.hpp"
#include "image/patches.hpp"

namespace graft::native {

/// A 3 x 3 convolution of stride 1, or its data gradient, by Winograd's method. The image is cut
/// into overlapping patches, and those and the filters are transformed into points. One matrix
/// product at each point then takes 2.25 or 4 times fewer multiplications than the direct method.
class Winograd : public PanelledConvolution {
 public:
  /// The fastest transforms for this pass. Null if there are none, or the direct method is faster.
  static const WinogradRoutines* choose(const ConvolutionGeometry& geometry,
                                        const Machine& machine);
  Winograd(const ConvolutionGeometry& geometry, const WinogradRoutines& transforms,
           const Machine& machine, const OptionalEpilogue& epilogue);

 private:
  std::string_view name() const override { return "winograd"; }
  Index slot_bytes() const override { return (points_ + 1) * point_stride_ * floats().bytes; }
  void store_weights(Index panel, Range channels, const std::byte* taps,
                     std::byte* weights) const override;
  /// A block's units are patches.
  void do_block(const Block& block) const override;
  void multiply(const Block& block) const;

  const WinogradRoutines& transforms_;
  Index points_;
  Patches sources_, results_;
  /// A slot holds a block as [point][patch][channel], with room for one more point in front.
  Index patch_stride_, point_stride_;
  std::vector<Place> rows_;
};

}  // namespace graft::native
