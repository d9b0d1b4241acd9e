#include <graft/capabilities/activation.hpp>
#include <graft/graph/activations.hpp>
#include <graft/graph/derivatives.hpp>
#include <graft/graph/elementwise.hpp>
#include <graft/graph/reductions.hpp>

#include "operations/call.hpp"

namespace graft {
namespace detail {
namespace {

using AxisParams = graft_softmax_params;

/// The derivative of an activation that has a gradient capability.
template <class Gradient>
struct ByGradient {
  static Array pull_back(const typename Gradient::Params& params, const Array& y, const Array& dy,
                         std::size_t /*input*/) {
    return call<Gradient>(params, {y, dy}, y.shape());
  }
};

/// x less its largest element along the axis, which keeps exp from overflowing.
Array shifted(const Array& x, std::int64_t axis) {
  return x.size() == 0 ? x : x - stop_gradient(max(x, axis, true));
}

}  // namespace

template <>
struct Rules<Sigmoid> : ByGradient<SigmoidGradient> {};
template <>
struct Rules<Tanh> : ByGradient<TanhGradient> {};
template <>
struct Rules<Relu> : ByGradient<ReluGradient> {};

template <>
struct Rules<SoftmaxGradient> : AlongAxis<SoftmaxGradient> {
  static Array lower(const AxisParams& params, Inputs inputs, const Shape& /*result*/) {
    const Array& y = inputs[0];
    const Array& dy = inputs[1];
    return y * (dy - sum(dy * y, params.axis, true));
  }
};

template <>
struct Rules<Softmax> : ByGradient<SoftmaxGradient>, AlongAxis<Softmax> {
  static Array lower(const AxisParams& params, Inputs inputs, const Shape& /*result*/) {
    const Array powers = exp(shifted(inputs[0], params.axis));
    return powers / sum(powers, params.axis, true);
  }
};

template <>
struct Rules<LogSoftmaxGradient> : AlongAxis<LogSoftmaxGradient> {
  static Array lower(const AxisParams& params, Inputs inputs, const Shape& /*result*/) {
    const Array& y = inputs[0];
    const Array& dy = inputs[1];
    return dy - exp(y) * sum(dy, params.axis, true);
  }
};

template <>
struct Rules<LogSoftmax> : ByGradient<LogSoftmaxGradient>, AlongAxis<LogSoftmax> {
  static Array lower(const AxisParams& params, Inputs inputs, const Shape& /*result*/) {
    const Array x = shifted(inputs[0], params.axis);
    return x - log(sum(exp(x), params.axis, true));
  }
};

}  // namespace detail

Array sigmoid(const Array& x) { return detail::call<Sigmoid>({}, {x}, x.shape()); }
Array tanh(const Array& x) { return detail::call<Tanh>({}, {x}, x.shape()); }
Array relu(const Array& x) { return detail::call<Relu>({}, {x}, x.shape()); }

Array softmax(const Array& x, std::int64_t axis) {
  return detail::call<Softmax>({axis}, {x}, x.shape());
}

Array log_softmax(const Array& x, std::int64_t axis) {
  return detail::call<LogSoftmax>({axis}, {x}, x.shape());
}

}  // namespace graft
