#pragma once

#include <graft/capabilities/window.hpp>

namespace graft {

/// The cross-correlation of x [batch, channels, spatial...], padded with zeros, with the filters
/// w [filters, channels / groups, taps...], giving y [batch, filters, positions...].
struct Convolution : Capability<graft_convolution_params> {
  static constexpr std::string_view id = "graft.convolution/1";
  static constexpr std::array roles{reads("x"), reads("w"), overwrites("y")};

  struct Operands {
    Operand x, w, y;
  };

  static Shape output_shape(const Params& params, const Shape& x, const Shape& w) {
    expect(w.size() == 2 + spatial_rank(x), "x and w need one rank");
    expect(params.groups >= 1 && x[1] % params.groups == 0 && w[0] % params.groups == 0,
           "groups must divide the channels and the filters");
    expect(w[1] == x[1] / params.groups, "w's second axis must be x's channels over groups");
    return slid_shape(x, w[0], params.window, w.subrange(2, w.size()));
  }

  static void check(const Params& params, const Operands& o) {
    expect_one_float_dtype({o.x.dtype, o.w.dtype, o.y.dtype});
    const Shape y = output_shape(params, o.x.shape, o.w.shape);
    if (o.y.shape != y) throw ShapeError("the convolved shape must be " + to_string(y));
  }

  static Example<Params> example(DType /*dtype*/) {
    return {.shapes = {{1, 2, 5, 5}, {4, 2, 3, 3}, {1, 4, 3, 3}}};
  }
};

/// The gradient with respect to x, which is also the transposed convolution of dy.
struct ConvolutionDataGradient : Capability<graft_convolution_params> {
  static constexpr std::string_view id = "graft.convolution_data_gradient/1";
  static constexpr std::string_view family = "convolution";
  static constexpr std::array roles{reads("dy"), reads("w"), overwrites("dx")};

  struct Operands {
    Operand dy, w, dx;
  };

  static void check(const Params& params, const Operands& o) {
    Convolution::check(params, {o.dx, o.w, o.dy});
  }

  static Example<Params> example(DType dtype) {
    const auto forward = Convolution::example(dtype).shapes;
    return {.shapes = {forward[2], forward[1], forward[0]}};
  }
};

/// The gradient with respect to w, summed over the batch.
struct ConvolutionFilterGradient : Capability<graft_convolution_params> {
  static constexpr std::string_view id = "graft.convolution_filter_gradient/1";
  static constexpr std::string_view family = "convolution";
  static constexpr std::array roles{reads("x"), reads("dy"), overwrites("dw")};

  struct Operands {
    Operand x, dy, dw;
  };

  static void check(const Params& params, const Operands& o) {
    Convolution::check(params, {o.x, o.dw, o.dy});
  }

  static Example<Params> example(DType dtype) {
    const auto forward = Convolution::example(dtype).shapes;
    return {.shapes = {forward[0], forward[2], forward[1]}};
  }
};

}  // namespace graft
