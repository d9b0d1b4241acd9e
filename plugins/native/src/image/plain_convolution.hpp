#pragma once

#include "elementwise/map.hpp"
#include "image/geometry.hpp"

namespace graft::native {

/// Any pass of a convolution, term by term on one thread, for padding too wide to copy.
template <class C>
class PlainConvolution : public plugin::Implements<C> {
 public:
  static plugin::Support supports(const Problem<C>& problem) {
    return support_for(problem.operands[0].dtype);
  }

  PlainConvolution(const Problem<C>& problem, const Machine& machine)
      : geometry_(ConvolutionGeometry::of(problem)),
        zero_(MapKernel::zero(geometry_.result(), machine)),
        channels_(geometry_.channel_axes(geometry_.x)) {
    // x's offset comes from the coordinates, since one in the padding could overflow.
    Layout image = geometry_.x;
    image.strides = Strides::filled(image.rank(), 0);
    terms_ = geometry_.spatial_axes(image);
    coordinates_ = terms_;
    const Window& window = problem.params.window;
    for (std::size_t i = 0; i < coordinates_.size(); ++i) {
      coordinates_[i].strides = {};
      coordinates_[i].strides[i / 2] = i % 2 == 0 ? window.stride[i / 2] : window.dilation[i / 2];
    }
  }

  std::size_t workspace_bytes() const { return zero_.workspace_bytes(); }

  void run(const plugin::Call& call) const {
    run_on(zero_, workspace_of(call), call.data<void>(kC));
    Index term = 0;
    for_each_position(terms_, {0, volume(terms_)}, [&](Offsets start, Index /*turn*/) {
      const std::optional<Index> offset = x_offset(term++);
      if (!offset && kWritesX) return;
      start[kWritesX ? kC : kA] += offset.value_or(0);
      geometry_.x.dtype == DType::f32 ? add_terms<float>(call, start, !offset)
                                      : add_terms<double>(call, start, !offset);
    });
  }

 private:
  static constexpr bool kWritesX = std::is_same_v<C, ConvolutionDataGradient>;

  /// Nothing for a term in the padding.
  std::optional<Index> x_offset(Index term) const {
    Offsets padded{};
    for_each_position(coordinates_, {term, term + 1},
                      [&](Offsets at, Index /*turn*/) { padded = at; });
    Index offset = 0;
    for (std::size_t i = 0, axis = kSpatial; axis < geometry_.x.rank(); ++i, ++axis) {
      const Index coordinate = padded[i] - geometry_.params.window.pad_before[i];
      if (coordinate < 0 || coordinate >= geometry_.x.shape[axis]) return std::nullopt;
      offset += coordinate * geometry_.x.strides[axis];
    }
    return offset;
  }

  template <class T>
  void add_terms(const plugin::Call& call, const Offsets& start, bool in_padding) const {
    for_each_position(channels_, {0, volume(channels_)}, [&](const Offsets& at, Index /*turn*/) {
      const auto element = [&](std::size_t i) -> T& { return call.data<T>(i)[start[i] + at[i]]; };
      element(kC) += (in_padding ? T{0} : element(kA)) * element(kB);
    });
  }

  ConvolutionGeometry geometry_;
  MapKernel zero_;
  Nest channels_, terms_, coordinates_;
};

}  // namespace graft::native
