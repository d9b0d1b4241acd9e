#pragma once

#include "image/channel_vectors.hpp"
#include "image/interleaved.hpp"

namespace graft::native {

/// Any pass of a convolution whose groups are too narrow for a register tile, depthwise ones among
/// them. A vector of results slides along a run of pixels, whose windows share what it reads. There
/// is too little arithmetic to pay for a padded copy, so tables say which taps lie inside the
/// image.
class Sliding : public InterleavedConvolution {
 public:
  static bool suits(const ConvolutionGeometry& geometry, const Machine& machine);
  Sliding(const ConvolutionGeometry& geometry, const Machine& machine,
          const OptionalEpilogue& epilogue);

  std::vector<plugin::Packing> packings() const override;
  void pack(graft_buffer source, graft_buffer packed) const override;

 private:
  /// A line of the result along its last axis, or a run of pixels in a line.
  struct Part {
    Index result;  ///< Its offset.
    Index pixels;
    std::vector<SlidingTap> taps;
    std::vector<Index> ahead{};
  };

  bool sums_filters() const { return staged().pass == Pass::filter_gradient; }
  Part run_along(std::size_t axis, Index first, Index pixels, SlidingWindow own) const;
  void list_lines();
  void list_runs();
  void size_boxes();
  void share_out();

  Index scratch_bytes() const override;
  void compute(const Restaging::Addresses& operands, const Ending& ending,
               std::byte* scratch) const override;
  /// Calls `work(range)` on the pool, for a light pass over the weights of all vectors.
  template <class Work>
  void share_vectors(Index passes, Work work) const;
  void pack_weights(std::byte* packed, const std::byte* w) const;
  void sum_filter_gradient(const Restaging::Addresses& operands, std::byte* scratch) const;
  Range vectors_of(Index task) const;
  void do_task(Index task, SlidingBox whole) const;

  const Machine& machine_;
  const FloatRoutines& floats_;
  Layout source_, result_;  ///< For the filter gradient, x and dy.
  ChannelVectors vectors_;
  const SlidingRoutines& routines_;
  std::vector<Part> line_parts_, runs_;  ///< Of one image, and of one line.
  std::vector<SlidingLine> lines_;
  Index source_step_, result_step_;
  Index bands_;  ///< Of lines, in an image.
  Index box_vectors_;
  /// A task takes one block of the vectors through one share of the boxes.
  Index blocks_, shares_;
  bool fetches_;
};

}  // namespace graft::native
