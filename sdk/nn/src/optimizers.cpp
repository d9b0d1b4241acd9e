#include <cmath>
#include <graft/graph/elementwise.hpp>
#include <graft/nn/optimizers.hpp>

namespace graft::nn {

Optimizer adam(const AdamOptions& options) {
  const auto is_decay = [](double beta) { return beta >= 0 && beta < 1; };
  const bool valid = options.learning_rate >= 0 && std::isfinite(options.learning_rate) &&
                     options.epsilon > 0 && is_decay(options.beta1) && is_decay(options.beta2);
  if (!valid) {
    throw Error(
        "adam needs a finite learning rate of at least 0, betas from 0 to under 1, and an "
        "epsilon above 0");
  }
  // Both bias corrections fold into the rate and epsilon, which leaves one division an element.
  const auto coefficients = [options](std::int64_t step) {
    const double first = 1 - std::pow(options.beta1, step);
    const double second = std::sqrt(1 - std::pow(options.beta2, step));
    return std::vector{options.learning_rate * second / first, options.epsilon * second};
  };
  const auto update = [options](const Trained& parameter, const Array& gradient,
                                std::span<const Array> now) {
    const Array& rate = now[0];
    const Array& epsilon = now[1];
    const Array mean = options.beta1 * parameter.memory[0] + (1 - options.beta1) * gradient;
    const Array power =
        options.beta2 * parameter.memory[1] + (1 - options.beta2) * square(gradient);
    return Trained{parameter.value - rate * mean / (sqrt(power) + epsilon), {mean, power}};
  };
  return {.memory = 2, .coefficients = coefficients, .update = update};
}

}  // namespace graft::nn
