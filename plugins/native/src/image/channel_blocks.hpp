#pragma once

#include "image/sliding.hpp"

namespace graft::native {

/// A depthwise convolution of planar images, or its data gradient, by the sliding method on a
/// vector of channels at a time. Its channels-last copies then stay in one core's cache.
class ChannelBlocks : public ConvolutionMethod {
 public:
  /// Where the sliding method does. Both give the same bits.
  static bool suit(const ConvolutionGeometry& geometry, const Machine& machine,
                   const OptionalEpilogue& epilogue);
  ChannelBlocks(const ConvolutionGeometry& geometry, const Machine& machine,
                const OptionalEpilogue& epilogue);

  std::size_t workspace_bytes() const override;
  std::vector<plugin::Packing> packings() const override;
  void pack(graft_buffer source, graft_buffer packed) const override;
  void run(const plugin::Call& call) const override;

 private:
  plugin::Host host_;
  Index count_;
  Sliding block_;
  Index slot_bytes_, weights_bytes_;  ///< The latter from block to block of w, before it is packed.
  std::vector<Index> block_bytes_;    ///< Likewise for each operand of a call.
};

}  // namespace graft::native
