#include <cmath>
#include <graft/capabilities/activation.hpp>

#include "generators.hpp"

namespace graft::check {
namespace {

/// Makes the trial for one dtype and shape, from the values of its last input.
using Maker = std::function<Trial(DType dtype, const Shape& shape, const Values& values)>;

template <class C>
void add_elementwise(Trials& trials, const Maker& make) {
  const auto add = [&](DType dtype, const std::string& label, const Sized& size,
                       const Values& values) {
    Trial trial = make(dtype, size.shape, values);
    trial.label = label_of(dtype, label);
    trial.coverage = size.coverage;
    trials.add<C>({}, std::move(trial));
  };
  const Values usual = Values::uniform(-6, 6);
  const Values non_finite = usual.with({kNan, kInfinity, -kInfinity}, 0.2);
  for (const DType dtype : kFloats) {
    for (const std::int64_t length : tail_lengths()) {
      add(dtype, std::to_string(length), {{length}, kDense}, usual);
    }
    for (const Sized& size : elementwise_sizes()) {
      add(dtype, label_of(size.shape), size, usual);
    }
    add(dtype, "repeated", {{10007}, kThreads}, usual);
    add(dtype, "non_finite", {{131}, kDense | kViews}, non_finite);
    add(dtype, "wide", {{1031}, kDense}, Values::wide());
  }
  for (const DType dtype : kHalves) {
    add(dtype, "non_finite", {{5, 67}, kDense | kViews}, non_finite);
  }
}

template <class C>
void add_forward(Trials& trials, double ulps) {
  add_elementwise<C>(trials, [ulps](DType dtype, const Shape& shape, const Values& x) {
    return Trial{.label = {},
                 .operands = {{dtype, shape, x}, {dtype, shape}},
                 .accuracy = {.ulps = is_half(dtype) ? std::min(ulps, 1.0) : ulps}};
  });
  for (const DType dtype : kFloats) {
    for (const Sweep& sweep : elementary_sweeps()) {
      trials.add<C>({}, {label_of(dtype, sweep.name),
                         {{dtype, {sweep.count}, sweep.values}, {dtype, {sweep.count}}},
                         {.ulps = sweep.is_exact ? 0 : ulps},
                         kDense});
    }
  }
}

template <class C>
void add_gradient(Trials& trials, const Values& y, const Accuracy& accuracy) {
  add_elementwise<C>(trials, [&](DType dtype, const Shape& shape, const Values& dy) {
    // A NaN among y must reach dx too.
    const Values results = dy.rare.empty() ? y : y.with({kNan}, 0.1);
    return Trial{.label = {},
                 .operands = {{dtype, shape, results}, {dtype, shape, dy}, {dtype, shape}},
                 .accuracy = accuracy};
  });
}

/// For dy times a polynomial in y whose terms cancel: `terms(y)` is the sum of their sizes.
Accuracy of_polynomial(double (*terms)(double y)) {
  return {.ulps = 1, .roundings = 2, .magnitude = [terms](const Evidence& evidence) {
            Reals magnitude = evidence.operand(1);
            const Reals y = evidence.operand(0);
            for (std::size_t i = 0; i < y.size(); ++i) {
              magnitude[i] *= terms(y[i]);
            }
            return magnitude;
          }};
}

}  // namespace

void add_activation_trials(Trials& trials) {
  add_forward<Sigmoid>(trials, kElementaryUlps);
  add_gradient<SigmoidGradient>(trials, Values::uniform(0, 1).with({0.25, 0, 1}, 0.05),
                                of_polynomial([](double y) { return y + y * y; }));
  add_forward<Tanh>(trials, kElementaryUlps);
  add_gradient<TanhGradient>(trials, Values::uniform(-1, 1).with({0.25, -1, 0, 1}, 0.05),
                             of_polynomial([](double y) { return 1 + y * y; }));
  add_forward<Relu>(trials, 0);
  add_gradient<ReluGradient>(trials, Values::among({0, 0, 0, 0x1p-14, 1, 3.5}), {});
}

}  // namespace graft::check
