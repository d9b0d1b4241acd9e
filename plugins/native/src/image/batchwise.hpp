#pragma once

#include "image/method.hpp"
#include "image/regions.hpp"
#include "machine.hpp"
#include "product/ending.hpp"
#include "product/epilogue.hpp"

namespace graft::native {

/// A convolution of many small images, or its data gradient, with an image in each lane. Vectors
/// are then full however few the channels are, and no padding is multiplied. A task transposes a
/// vector of images into its slot, and their results out of it.
class Batchwise : public ConvolutionMethod {
 public:
  /// Whether it applies, and is likely to be the fastest.
  static bool suits(const ConvolutionGeometry& geometry, const Machine& machine);
  Batchwise(const ConvolutionGeometry& geometry, const Machine& machine,
            const OptionalEpilogue& epilogue);

  std::size_t workspace_bytes() const override;
  std::vector<plugin::Packing> packings() const override { return {}; }
  void pack(graft_buffer /*source*/, graft_buffer /*packed*/) const override {}
  void run(const plugin::Call& call) const override;

 private:
  void list_regions();
  void do_images(Range images, const plugin::Call& call, std::byte* slot) const;
  void multiply(const Region& region, Strip strip) const;

  const Machine& machine_;
  const FloatRoutines& floats_;
  ConvolutionGeometry geometry_;
  std::vector<Place> channels_;
  /// With a and b exchanged: a tile's a is w, and its b and c are the slot's source and result.
  std::vector<Region> regions_;
  Index task_count_, result_offset_;
  WorkspaceLayout slot_;
  /// An epilogue is one of these.
  std::optional<EndingPlan> ending_;
  std::optional<MapKernel> epilogue_;
};

}  // namespace graft::native
