#pragma once

#include "image/interleaved.hpp"

namespace graft::native {

/// A 3 x 3 convolution of stride 1, or its data gradient, by Winograd's method. The image is cut
/// into overlapping patches, and those and the filters are transformed into points. One matrix
/// product at each point then takes 2.25 or 4 times fewer multiplications than the direct method.
class Winograd : public InterleavedConvolution {
 public:
  /// The fastest transforms for this pass. Null if there are none, or the direct method is faster.
  static const WinogradRoutines* choose(const ConvolutionGeometry& geometry,
                                        const Machine& machine);
  Winograd(const ConvolutionGeometry& geometry, const WinogradRoutines& transforms,
           const Machine& machine, const OptionalEpilogue& epilogue);

  std::vector<plugin::Packing> packings() const override;
  void pack(graft_buffer source, graft_buffer packed) const override;

 private:
  /// The pass as a convolution. That of the data gradient has w transposed and turned around.
  struct Forward {
    Layout source, result;
    std::array<Index, 2> padding;
    Strides weight_strides;
    Index first_weight;

    static Forward of(const ConvolutionGeometry& geometry);
  };

  void fit_tiles();
  void share_out();
  Index weight_bytes() const { return points_ * point_weights_ * floats_.bytes; }
  Index scratch_bytes() const override;
  void compute(const Restaging::Addresses& operands, const Ending& ending,
               std::byte* scratch) const override;

  void transform_weights(std::byte* target, const std::byte* w) const;
  void transform_panel(Index panel, Range channels, std::byte* target, const std::byte* w) const;
  void list_pixels(Index patch, bool of_source, std::byte* image, void** pixels) const;
  void transform_patches(Range patches, std::byte* source, std::byte* slot) const;
  void multiply(Index patches, Range panels, const std::byte* weights, std::byte* slot) const;
  void store_results(Range patches, Range panels, std::byte* result, const Ending& ending,
                     const std::byte* slot) const;

  const Machine& machine_;
  const FloatRoutines& floats_;
  const WinogradRoutines& transforms_;
  Forward forward_;
  Index channels_, filters_, points_;
  Index patches_down_, patches_across_, patch_count_;

  /// Transformed weights lie as [point][panel][channel][filter], and a panel is a tile wide.
  Index tile_rows_, tile_columns_, panel_width_, panel_count_, point_weights_;
  /// A task takes a block of the patches, and a part of the panels.
  Index block_count_, filter_parts_;
  /// A slot holds a block as [point][patch][channel], with room for one more point in front.
  Index patch_stride_, point_stride_, slot_bytes_;

  std::vector<Step> steps_;
  std::vector<Place> rows_, columns_;
  std::vector<std::byte> zeros_;  ///< A pixel of padding.
};

}  // namespace graft::native
