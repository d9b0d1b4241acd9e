#pragma once

#include "image/geometry.hpp"
#include "image/method.hpp"
#include "product/product.hpp"

namespace graft::native {

/// Any pass of a convolution, as one contraction over x or over a padded copy of it.
class DirectConvolution : public ConvolutionMethod {
 public:
  /// The order of axes in which y or dx is computed fastest.
  static Axes best_order(ConvolutionGeometry geometry, const Machine& machine);

  static double cycles_of(const ConvolutionGeometry& geometry, const Machine& machine) {
    return choose_image(geometry, machine).cycles;
  }

  DirectConvolution(const ConvolutionGeometry& geometry, const Machine& machine,
                    const OptionalEpilogue& epilogue);

  std::size_t workspace_bytes() const override;
  std::vector<plugin::Packing> packings() const override { return product_.packings(); }
  void pack(graft_buffer source, graft_buffer packed) const override {
    product_.pack(kB, source, packed);
  }
  void run(const plugin::Call& call) const override;

 private:
  /// What the contraction takes for x.
  struct Image {
    Layout layout;
    bool is_copy;
    double cycles;
    /// The copy may hold a plane for each tap of the last axis, whose lines are as long as y's and
    /// so join into one. Then this is the view of x to copy, and `layout` has its dense strides.
    std::optional<Layout> unfolded{};

    Contraction contraction(ConvolutionGeometry geometry) const;
  };
  /// A part of the image to set to zero, and where it starts in bytes.
  struct Zeroing {
    MapKernel kernel;
    Index offset;
  };

  static Image unfolded_image(const ConvolutionGeometry& geometry, const Machine& machine);
  static Image choose_image(const ConvolutionGeometry& geometry, const Machine& machine);
  DirectConvolution(const ConvolutionGeometry& geometry, const Image& image, const Machine& machine,
                    const OptionalEpilogue& epilogue);
  void zero_padding(const ConvolutionGeometry& geometry, Layout image, const Machine& machine);

  bool writes_x_;
  Product product_;
  std::vector<Zeroing> zeroings_;
  std::optional<MapKernel> copy_;
  Index copy_bytes_ = 0, interior_offset_ = 0;
};

}  // namespace graft::native
