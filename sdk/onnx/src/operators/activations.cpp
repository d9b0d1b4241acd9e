#include "operators/activations.hpp"

#include <numbers>

#include "operators/table.hpp"

namespace graft::onnx::detail {
namespace {

Array rectified(const Node& node) {
  return is_float(node[0].dtype()) ? relu(node[0]) : maximum(node[0], 0);
}

Array gelu(const Node& node) {
  const Array& x = node[0];
  if (node.text("approximate", "none") == "none") {
    return x * (erf(x * (std::numbers::sqrt2 / 2)) * 0.5 + 0.5);
  }
  constexpr double kRootOfTwoOverPi = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  return 0.5 * x * (1 + tanh(x * (kRootOfTwoOverPi + kRootOfTwoOverPi * 0.044715 * square(x))));
}

Array selu(const Node& node) {
  return node.real("gamma", 1.05070102214813232) *
         elu(node[0], node.real("alpha", 1.67326319217681885));
}

Array celu(const Node& node) {
  const double alpha = node.real("alpha", 1);
  return maximum(node[0], 0) + minimum(alpha * expm1(minimum(node[0], 0) / alpha), 0);
}

Array shrink(const Node& node) {
  const Array x = is_float(node[0].dtype()) ? node[0] : cast(node[0], DType::f64);
  const double bias = node.real("bias", 0);
  const double limit = node.real("lambd", 0.5);
  return cast(where(x < -limit, x + bias, where(x > limit, x - bias, 0)), node[0].dtype());
}

Array hardmax(const Array& x, std::int64_t axis) {
  return cast(along(arange(x.extent(axis)), axis, x.rank()) == argmax(x, axis, true), x.dtype());
}

/// Before opset 13, all the axes from `axis` on count as one.
template <Array (*Function)(const Array&, std::int64_t)>
Array over_classes(const Node& node) {
  const Array& x = node[0];
  if (node.opset() >= 13) return Function(x, node.integer("axis", -1));
  const std::size_t axis = resolve_axis(node.integer("axis", 1), x.rank());
  return reshape(Function(reshape(x, {size_between(x, 0, axis), size_between(x, axis)}), 1),
                 x.shape());
}

Values dropout(const Node& node) {
  const bool trains = node.has(2) && node.known_integer(2) != 0;
  if (trains && (!node.has(1) || node.known_reals(1) != std::vector{0.0})) {
    throw UnsupportedError("Dropout in training mode is random; export the model for inference");
  }
  return {node[0], ones(node[0].shape(), node.opset() < 10 ? node[0].dtype() : DType::boolean)};
}

constexpr Operator kOperators[] = {
    {"Celu", 1, celu, "alpha"},
    {"Dropout",
     {1, 3},
     dropout,
     "is_test=1 ratio seed",
     2,
     1,
     1,
     [](const NodeRecord& node) { return node.inputs.size() > 2; }},
    {"Elu", 1, [](const Node& node) { return elu(node[0], node.real("alpha", 1)); }, "alpha"},
    {"Gelu", 1, gelu, "approximate=none|tanh"},
    {"HardSigmoid", 1,
     [](const Node& node) {
       return hard_sigmoid(node[0], node.real("alpha", 0.2), node.real("beta", 0.5));
     },
     "alpha beta"},
    {"HardSwish", 1,
     [](const Node& node) { return node[0] * hard_sigmoid(node[0], 1.0 / 6, 0.5); }},
    {"Hardmax", 1, over_classes<hardmax>, "axis"},
    {"LeakyRelu", 1, [](const Node& node) { return leaky_relu(node[0], node.real("alpha", 0.01)); },
     "alpha"},
    {"LogSoftmax", 1, over_classes<log_softmax>, "axis"},
    {"Mish", 1, [](const Node& node) { return node[0] * tanh(softplus(node[0])); }},
    {.name = "PRelu",
     .inputs = 2,
     .map = [](const Node& node) { return leaky_relu(node[0], node[1]); },
     .since = 7},
    {"Relu", 1, rectified},
    {"Selu", 1, selu, "alpha gamma"},
    {"Shrink", 1, shrink, "bias lambd"},
    {"Sigmoid", 1, [](const Node& node) { return sigmoid(node[0]); }},
    {"Softmax", 1, over_classes<softmax>, "axis"},
    {"Softplus", 1, [](const Node& node) { return softplus(node[0]); }},
    {"Softsign", 1, [](const Node& node) { return softsign(node[0]); }},
    {"Swish", 1,
     [](const Node& node) { return node[0] * sigmoid(node.real("alpha", 1) * node[0]); }, "alpha"},
    {"Tanh", 1, [](const Node& node) { return tanh(node[0]); }},
    {"ThresholdedRelu", 1,
     [](const Node& node) { return where(node[0] > node.real("alpha", 1), node[0], 0); }, "alpha"},
};

}  // namespace

Family activations() { return {"Activations", kOperators}; }

}  // namespace graft::onnx::detail
