#pragma once

#include <graft/capabilities/window.hpp>
#include <limits>

namespace graft {

/// The largest element in each window of x [batch, channels, spatial...], or NaN if it holds one.
/// Padding never wins; a window that holds nothing else gives minus infinity.
struct MaxPool : Capability<graft_pool_params> {
  static constexpr std::string_view id = "graft.max_pool/1";
  static constexpr std::array roles{reads("x"), overwrites("y")};

  struct Operands {
    Operand x, y;
  };

  static Shape output_shape(const Params& params, const Shape& x) {
    const Shape taps(std::span(params.size, spatial_rank(x)));
    return slid_shape(x, x[1], params.window, taps);
  }

  static void check(const Params& params, const Operands& o) {
    expect_one_float_dtype({o.x.dtype, o.y.dtype});
    const Shape y = output_shape(params, o.x.shape);
    if (o.y.shape != y) throw ShapeError("the pooled shape must be " + to_string(y));
  }

  static EmptyResult empty_result(const Params& /*params*/) {
    return {.fill = -std::numeric_limits<double>::infinity()};
  }

  static Example<Params> example(DType /*dtype*/) {
    return {{.size = {2, 2}, .window = {.stride = {2, 2}}}, {{1, 2, 4, 4}, {1, 2, 2, 2}}};
  }
};

/// Adds each element of dy to the element of dx that won its window: in row-major order, the first
/// NaN of x or else the first of the largest. The rest of dx is zero.
struct MaxPoolGradient : Capability<graft_pool_params> {
  static constexpr std::string_view id = "graft.max_pool_gradient/1";
  static constexpr std::string_view family = "max_pool";
  static constexpr std::array roles{reads("x"), reads("dy"), overwrites("dx")};

  struct Operands {
    Operand x, dy, dx;
  };

  static void check(const Params& params, const Operands& o) {
    MaxPool::check(params, {o.x, o.dy});
    expect(o.dx.dtype == o.x.dtype && o.dx.shape == o.x.shape, "dx needs x's dtype and shape");
  }

  static Example<Params> example(DType dtype) {
    const auto forward = MaxPool::example(dtype);
    return {forward.params, {forward.shapes[0], forward.shapes[1], forward.shapes[0]}};
  }
};

/// The mean of each window of x [batch, channels, spatial...], padded with zeros. A window that
/// holds only padding gives 0.
struct AveragePool : Capability<graft_average_pool_params> {
  static constexpr std::string_view id = "graft.average_pool/1";
  static constexpr std::array roles = MaxPool::roles;
  using Operands = MaxPool::Operands;

  static graft_pool_params windows(const Params& params) {
    return {{params.size[0], params.size[1], params.size[2]}, params.window};
  }

  static void check(const Params& params, const Operands& o) {
    expect(params.count_padding <= 1, "count_padding must be 0 or 1");
    MaxPool::check(windows(params), o);
  }

  static Example<Params> example(DType dtype) {
    return {{.size = {2, 2}, .window = {.stride = {2, 2}}}, MaxPool::example(dtype).shapes};
  }
};

/// Spreads each element of dy over its window, divided as the mean was.
struct AveragePoolGradient : Capability<graft_average_pool_params> {
  static constexpr std::string_view id = "graft.average_pool_gradient/1";
  static constexpr std::string_view family = "average_pool";
  static constexpr std::array roles{reads("dy"), overwrites("dx")};

  struct Operands {
    Operand dy, dx;
  };

  static void check(const Params& params, const Operands& o) {
    AveragePool::check(params, {o.dx, o.dy});
  }

  static Example<Params> example(DType dtype) {
    const auto forward = AveragePool::example(dtype);
    return {forward.params, {forward.shapes[1], forward.shapes[0]}};
  }
};

}  // namespace graft
