#include <cmath>
#include <graft/graph/elementwise.hpp>
#include <graft/nn/optimizers.hpp>

namespace graft::nn {
namespace {

bool is_rate(double value) { return value >= 0 && std::isfinite(value); }
bool is_decay(double value) { return value >= 0 && value < 1; }

Array with_l2(const Array& gradient, const Array& value, double decay) {
  return decay > 0 ? gradient + decay * value : gradient;
}

/// decay x past + news, to a multiple of about 2^-23 x `grain`. Where the gradient stays zero, as
/// behind a dead ReLU, the exact value would decay to a subnormal number, stick there, and slow the
/// whole update several times. Values above 2^24 x `grain` keep their bits.
Array decayed(double decay, const Array& past, const Array& news, double grain) {
  return decay * past + (news + grain) - grain;
}

// The first leaves room to scale the result, and the second's root is far below any epsilon.
constexpr double kGradientGrain = 0x1p-70;
constexpr double kSquareGrain = 0x1p-100;

Optimizer adaptive(const std::string& name, const AdamOptions& options, double l2, double shrink) {
  const bool valid = is_rate(options.learning_rate) && is_rate(l2) && is_rate(shrink) &&
                     options.epsilon > 0 && is_decay(options.beta1) && is_decay(options.beta2);
  if (!valid) {
    throw Error(name +
                " needs a finite learning rate and weight decay of at least 0, betas from 0 to "
                "under 1, and an epsilon above 0");
  }
  // Both bias corrections fold into the rate and epsilon, which leaves one division an element.
  // The rate is negated, here and for SGD, so that the step is one multiply-add.
  const auto coefficients = [=](std::int64_t step, double factor) {
    const double rate = options.learning_rate * factor;
    const double first = 1 - std::pow(options.beta1, step);
    const double second = std::sqrt(1 - std::pow(options.beta2, step));
    return std::vector{-rate * second / first, options.epsilon * second, 1 - rate * shrink};
  };
  const auto update = [=](const Trained& parameter, const Array& gradient,
                          std::span<const Array> now) {
    const Array& stride = now[0];
    const Array& epsilon = now[1];
    const Array kept = shrink > 0 ? parameter.value * now[2] : parameter.value;
    const Array g = with_l2(gradient, parameter.value, l2);
    const Array mean =
        decayed(options.beta1, parameter.memory[0], (1 - options.beta1) * g, kGradientGrain);
    const Array power =
        decayed(options.beta2, parameter.memory[1], (1 - options.beta2) * square(g), kSquareGrain);
    return Trained{kept + stride * (mean / (sqrt(power) + epsilon)), {mean, power}};
  };
  return {name, {"exp_avg", "exp_avg_sq"}, coefficients, update};
}

}  // namespace

Optimizer sgd(const SgdOptions& options) {
  const bool valid =
      is_rate(options.learning_rate) && is_rate(options.weight_decay) && is_decay(options.momentum);
  if (!valid) {
    throw Error(
        "sgd needs a finite learning rate and weight decay of at least 0, and a momentum from 0 to "
        "under 1");
  }
  const auto coefficients = [=](std::int64_t /*step*/, double factor) {
    return std::vector{-options.learning_rate * factor};
  };
  const auto update = [=](const Trained& parameter, const Array& gradient,
                          std::span<const Array> now) {
    const Array g = with_l2(gradient, parameter.value, options.weight_decay);
    if (options.momentum == 0) return Trained{parameter.value + now[0] * g};
    const Array velocity = decayed(options.momentum, parameter.memory[0], g, kGradientGrain);
    const Array direction = options.nesterov ? g + options.momentum * velocity : velocity;
    return Trained{parameter.value + now[0] * direction, {velocity}};
  };
  std::vector<std::string> memory;
  if (options.momentum > 0) memory.emplace_back("momentum_buffer");
  return {"sgd", memory, coefficients, update};
}

Optimizer adam(const AdamOptions& options) {
  return adaptive("adam", options, options.weight_decay.value_or(0), 0);
}

Optimizer adamw(const AdamOptions& options) {
  return adaptive("adamw", options, 0, options.weight_decay.value_or(0.01));
}

}  // namespace graft::nn
