#pragma once

#include "image/interleaved.hpp"
#include "image/lookahead.hpp"
#include "image/panels.hpp"

namespace graft::native {

/// The base of methods that multiply a 2-D image by several matrices of packed weights. It packs
/// them once or at each call, and gives each task a block of the image and a part of the panels.
/// Tasks share nothing that they write, so none waits for another.
class PanelledConvolution : public InterleavedConvolution {
 public:
  std::vector<plugin::Packing> packings() const final;
  void pack(graft_buffer source, graft_buffer packed) const final;

 protected:
  /// So many rows of a panel stay in the first cache between `gather` and `store_weights`.
  static constexpr Index kMostTaps = 72;

  struct Block {
    Range units, panels;
    std::byte* source;
    const std::byte* weights;
    std::byte* result;
    const Ending* ending;
    std::byte* slot;
    Lookahead lookahead{};
  };

  PanelledConvolution(const ConvolutionGeometry& geometry, Index matrix_count,
                      const Machine& machine, const OptionalEpilogue& epilogue,
                      bool reads_elements = false);

  /// Cuts the image's `units`, each of which has this many rows in a product, into at least
  /// `blocks`. Returns the most units in one.
  Index share_out(Index units, Index unit_rows, Index blocks);

  const Machine& machine() const { return machine_; }
  const FloatRoutines& floats() const { return machine_.floats(staged().w.dtype); }
  const FilterPanels& panels() const { return panels_; }
  FilterPanels& panels() { return panels_; }
  Index matrix_bytes() const { return in_odd_lines(panels_.count() * panels_.bytes()); }
  Index weight_bytes() const { return matrix_count_ * matrix_bytes(); }

 private:
  virtual std::string_view name() const = 0;
  virtual Index slot_bytes() const = 0;
  /// Makes some channels of a panel of each matrix from `taps`, which are [channel][tap][filter].
  virtual void store_weights(Index panel, Range channels, const std::byte* taps,
                             std::byte* weights) const = 0;
  virtual void do_block(const Block& block) const = 0;

  Index padded_slot_bytes() const;
  Index scratch_bytes() const final;
  void compute(const Restaging::Addresses& operands, const Ending& ending,
               std::byte* scratch) const final;
  void look_ahead(Block& block) const;
  void pack_weights(std::byte* target, const std::byte* w) const;
  void pack_channels(Index panel, Range channels, std::byte* target, const std::byte* w) const;

  const Machine& machine_;
  FilterPanels panels_;
  Index matrix_count_;
  std::vector<Index> tap_offsets_;
  Index unit_count_ = 1, block_count_ = 1, filter_parts_ = 1;
  bool has_far_images_ = false;
};

}  // namespace graft::native
