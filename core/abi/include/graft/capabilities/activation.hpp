#pragma once

#include <graft/abi/params/softmax.h>

#include <graft/capabilities/map_builder.hpp>

namespace graft {

/// The base of a capability that gives y from an x of the same shape and float dtype.
template <class Params = NoParams>
struct Activation : Capability<Params> {
  static constexpr bool in_place = true;
  static constexpr std::array roles{reads("x"), overwrites("y")};

  struct Operands {
    Operand x, y;
  };

  static void check(const Params& /*params*/, const Operands& o) {
    expect_one_float_dtype({o.x.dtype, o.y.dtype});
    expect(o.x.shape == o.y.shape, "x and y need one shape");
  }

  static Example<Params> example(DType /*dtype*/) { return {.shapes = {{2, 4}, {2, 4}}}; }
};

/// The base of an activation's gradient: dx from the forward result y and its gradient dy.
template <class Forward>
struct ActivationGradient : Capability<typename Forward::Params> {
  using Params = typename Forward::Params;
  static constexpr std::string_view family = capability_name(Forward::id);
  static constexpr bool in_place = true;
  static constexpr std::array roles{reads("y"), reads("dy"), overwrites("dx")};

  struct Operands {
    Operand y, dy, dx;
  };

  static void check(const Params& params, const Operands& o) {
    expect_one_float_dtype({o.y.dtype, o.dy.dtype, o.dx.dtype});
    expect(o.y.shape == o.dy.shape && o.y.shape == o.dx.shape, "y, dy and dx need one shape");
    Forward::check(params, {o.dx, o.y});
  }

  static Example<Params> example(DType /*dtype*/) { return {.shapes = {{2, 4}, {2, 4}, {2, 4}}}; }
};

/// y = 1 / (1 + exp(-x))
struct Sigmoid : Activation<> {
  static constexpr std::string_view id = "graft.sigmoid/1";
  static MapValue formula(MapValue x) { return sigmoid(x); }
};

struct SigmoidGradient : ActivationGradient<Sigmoid> {
  static constexpr std::string_view id = "graft.sigmoid_gradient/1";
  static MapValue formula(MapValue y, MapValue dy) { return dy * (y * (y.like(1) - y)); }
};

struct Tanh : Activation<> {
  static constexpr std::string_view id = "graft.tanh/1";
  static MapValue formula(MapValue x) { return tanh(x); }
};

struct TanhGradient : ActivationGradient<Tanh> {
  static constexpr std::string_view id = "graft.tanh_gradient/1";
  static MapValue formula(MapValue y, MapValue dy) { return dy * (y.like(1) - y * y); }
};

/// y = max(x, 0), and NaN for NaN.
struct Relu : Activation<> {
  static constexpr std::string_view id = "graft.relu/1";
  static MapValue formula(MapValue x) { return maximum(x, x.like(0)); }
};

struct ReluGradient : ActivationGradient<Relu> {
  static constexpr std::string_view id = "graft.relu_gradient/1";
  static MapValue formula(MapValue y, MapValue dy) {
    const MapValue zero = y.like(0);
    return where(y <= zero, zero, dy);
  }
};

/// The base of an activation that works along one axis.
struct AxisActivation : Activation<graft_softmax_params> {
  static void check(const Params& params, const Operands& o) {
    Activation::check(params, o);
    resolve_axis(params.axis, o.x.rank());
  }
};

/// y = exp(x - m) / sum(exp(x - m)), where m = max(x), along the axis.
struct Softmax : AxisActivation {
  static constexpr std::string_view id = "graft.softmax/1";
};

/// dx = y * (dy - sum(dy * y))
struct SoftmaxGradient : ActivationGradient<Softmax> {
  static constexpr std::string_view id = "graft.softmax_gradient/1";
};

/// y = (x - m) - log(sum(exp(x - m))), where m = max(x), along the axis.
struct LogSoftmax : AxisActivation {
  static constexpr std::string_view id = "graft.log_softmax/1";
};

/// dx = dy - exp(y) * sum(dy)
struct LogSoftmaxGradient : ActivationGradient<LogSoftmax> {
  static constexpr std::string_view id = "graft.log_softmax_gradient/1";
};

}  // namespace graft
