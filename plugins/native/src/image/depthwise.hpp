#pragma once

#include "image/interleaved.hpp"

namespace graft::native {

/// Any pass of a convolution with one filter for each channel. There is too little arithmetic to
/// pay for a padded copy, so tables say which taps lie inside the image.
class Depthwise : public InterleavedConvolution {
 public:
  static bool suits(const ConvolutionGeometry& geometry, const Machine& machine);
  Depthwise(const ConvolutionGeometry& geometry, const Machine& machine,
            const OptionalEpilogue& epilogue);

  std::vector<plugin::Packing> packings() const override;
  void pack(graft_buffer source, graft_buffer packed) const override;

 private:
  /// A line of the result along its last axis, or a run of pixels in a line.
  struct Part {
    Index result;  ///< Its offset.
    Index pixels;
    std::vector<DepthwiseTap> taps;
  };

  Part run_along(std::size_t axis, Index first, Index pixels,
                 const DepthwiseRoutines& routines) const;
  void choose_routines();
  void list_lines();
  void list_runs();
  void cut_boxes();

  Index scratch_bytes() const override;
  void compute(const Restaging::Addresses& operands, const Ending& ending,
               std::byte* scratch) const override;
  void sum_filter_gradient(const Restaging::Addresses& operands, std::byte* scratch) const;
  void do_task(Index task, DepthwiseRun whole) const;

  const Machine& machine_;
  Layout source_, result_;  ///< For the filter gradient, x and dy.
  Layout weights_;
  const DepthwiseRoutines* routines_;
  std::vector<Part> lines_, runs_;  ///< Of one image, and of one line.
  Nest
      boxes_;  ///< The image, the band of lines and the run. A band's number stands for b's offset.
  Index source_step_, weight_step_, result_step_;
  Index weight_bytes_, task_count_;
};

}  // namespace graft::native
