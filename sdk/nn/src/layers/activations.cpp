#include <fmt/format.h>

#include <graft/graph/activations.hpp>
#include <graft/graph/elementwise.hpp>
#include <graft/nn/layers/activations.hpp>
#include <numbers>

namespace graft::nn {

Layer relu() { return {"relu", graft::relu}; }

Layer leaky_relu(double slope) {
  return {"leaky_relu", [=](const Array& x) { return where(x > 0, x, slope * x); }};
}

Layer elu(double alpha) {
  // The inner `where` keeps an exponential that overflows out of the gradient.
  return {"elu",
          [=](const Array& x) { return where(x > 0, x, alpha * expm1(where(x > 0, 0, x))); }};
}

Layer gelu() {
  return {"gelu",
          [](const Array& x) { return 0.5 * x * (1 + erf(x * (std::numbers::sqrt2 / 2))); }};
}

Layer tanh() { return {"tanh", graft::tanh}; }

Layer sigmoid() { return {"sigmoid", graft::sigmoid}; }

Layer sinusoid(double frequency) {
  return {"sinusoid", [=](const Array& x) { return sin(frequency * x); }};
}

Layer softmax(std::int64_t axis) {
  return {"softmax", [=](const Array& x) { return graft::softmax(x, axis); }};
}

Layer log_softmax(std::int64_t axis) {
  return {"log_softmax", [=](const Array& x) { return graft::log_softmax(x, axis); }};
}

Layer dropout(double probability) {
  const bool valid = probability >= 0 && probability <= 1;
  if (!valid) {
    throw Error(fmt::format("dropout needs a probability from 0 to 1, not {}", probability));
  }
  const double scale = probability < 1 ? 1 / (1 - probability) : 0;
  return {"dropout", [=](const Array& x, const Scope& scope) {
            if (!scope.training() || probability == 0) return x;
            return where(scope.uniform(x.shape()) < probability, 0, x * scale);
          }};
}

}  // namespace graft::nn
