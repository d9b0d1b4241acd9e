#pragma once

#include "image/geometry.hpp"
#include "product/product.hpp"

namespace graft::native {

/// Any pass of a convolution, as one contraction over x or over a padded copy of it.
class ConvolutionProduct {
 public:
  /// The order of axes in which y or dx is computed fastest.
  static Axes best_order(ConvolutionGeometry geometry, const Machine& machine);

  /// An epilogue's operands come after those of the pass, as for a Product.
  ConvolutionProduct(const ConvolutionGeometry& geometry, const Machine& machine,
                     const OptionalEpilogue& epilogue);

  std::size_t workspace_bytes() const;
  std::vector<plugin::Packing> packings() const { return product_.packings(); }
  void pack(std::size_t operand, graft_buffer source, graft_buffer packed) const {
    product_.pack(operand, source, packed);
  }
  void run(const plugin::Call& call) const;

 private:
  /// What the contraction takes for x.
  struct Image {
    Layout layout;
    bool is_copy;
    double cycles;
  };
  /// A part of the image to set to zero, and where it starts in bytes.
  struct Zeroing {
    MapKernel kernel;
    Index offset;
  };

  static Image choose_image(const ConvolutionGeometry& geometry, const Machine& machine);
  ConvolutionProduct(const ConvolutionGeometry& geometry, const Image& image,
                     const Machine& machine, const OptionalEpilogue& epilogue);
  void zero_padding(const ConvolutionGeometry& geometry, Layout image, const Machine& machine);

  bool writes_x_;
  Product product_;
  std::vector<Zeroing> zeroings_;
  std::optional<MapKernel> copy_;
  Index copy_bytes_ = 0, interior_offset_ = 0;
};

template <class C>
class ConvolutionKernel : public plugin::Implements<C>, public ConvolutionProduct {
 public:
  static plugin::Support supports(const Problem<C>& problem, const Machine& machine) {
    const auto geometry = ConvolutionGeometry::of(problem);
    if (geometry.is_mostly_padding()) return {.reason = "the padding is too wide to copy"};
    plugin::Support support = support_for(geometry.x.dtype);
    if (!support.accepted || geometry.pass == Pass::filter_gradient) return support;
    return std::move(support).preferring(kC, best_order(geometry, machine));
  }

  ConvolutionKernel(const Problem<C>& problem, const Machine& machine,
                    const OptionalEpilogue& epilogue = {})
      : ConvolutionProduct(ConvolutionGeometry::of(problem), machine, epilogue) {}

  void run(const plugin::Call& call) const { ConvolutionProduct::run(call); }
};

}  // namespace graft::native
