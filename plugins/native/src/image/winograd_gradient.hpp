#pragma once

#include "image/interleaved.hpp"
#include "image/panels.hpp"
#include "image/patches.hpp"

namespace graft::native {

/// The filter gradient by Winograd's method. At each point, the transformed patches of x and dy are
/// multiplied and summed over all patches, and those sums are transformed into the taps. A task
/// takes some channels and some filters through the whole batch, so no sum is ever split.
class WinogradFilterGradient : public InterleavedConvolution {
 public:
  WinogradFilterGradient(const ConvolutionGeometry& geometry, const WinogradRoutines& transforms,
                         const Machine& machine);

  std::vector<plugin::Packing> packings() const override { return {}; }
  void pack(graft_buffer /*source*/, graft_buffer /*packed*/) const override {}

 private:
  /// A part of a slot: a matrix for each point.
  struct Matrices {
    Index offset, point_bytes;

    std::byte* at(std::byte* slot, Index point) const {
      return slot + offset + point * point_bytes;
    }
  };
  struct Task {
    Range channels, panels;
    std::byte* slot;
  };

  Matrices reserve(Index elements);
  Index scratch_bytes() const override;
  void compute(const Restaging::Addresses& operands, const Ending& ending,
               std::byte* scratch) const override;
  void transform_block(const Task& task, Range patches, const Restaging::Addresses& operands) const;
  void multiply_block(const Task& task, Range patches) const;
  void store_taps(const Task& task, std::byte* dw) const;

  const Machine& machine_;
  const FloatRoutines& floats_;
  const WinogradRoutines& transforms_;
  Patches sources_, slopes_;
  Index points_, patch_count_, block_patches_;
  FilterPanels panels_;  ///< Of dy, with a block's patches for their rows.
  Index channel_parts_, filter_parts_;
  WorkspaceLayout slot_;
  /// As [patch][channel], [panel][patch][filter] and [panel][channel][filter].
  Matrices inputs_, factors_, sums_;
  std::vector<Place> rows_;
};

}  // namespace graft::native
