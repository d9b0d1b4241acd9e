#pragma once

#include "image/geometry.hpp"
#include "image/method.hpp"
#include "product/ending.hpp"
#include "product/epilogue.hpp"
#include "streams/restaging.hpp"

namespace graft::native {

/// The base of methods whose vectors lie along consecutive channels. It copies the images that lie
/// otherwise, and applies any epilogue that is more than an ending.
class InterleavedConvolution : public ConvolutionMethod {
 public:
  std::size_t workspace_bytes() const final;
  void run(const plugin::Call& call) const final;

 protected:
  /// `weights` is the layout in which the method wants w or dw, unless they come packed. A source
  /// of which it `reads_elements` one by one is left as it lies.
  InterleavedConvolution(const ConvolutionGeometry& geometry, const Layout& weights,
                         const Machine& machine, const OptionalEpilogue& epilogue,
                         bool reads_elements = false);

  /// The pass as `compute` gets it.
  const ConvolutionGeometry& staged() const { return staged_; }
  bool has_constant_weights() const { return staged_.has_constant_weights(); }

 private:
  virtual Index scratch_bytes() const = 0;
  virtual void compute(const Restaging::Addresses& operands, const Ending& ending,
                       std::byte* scratch) const = 0;

  ConvolutionGeometry staged_;
  Restaging restaging_;
  EndingPlan ending_;
  std::optional<MapKernel> epilogue_;
};

}  // namespace graft::native
