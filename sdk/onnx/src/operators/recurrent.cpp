// RNN, GRU and LSTM are one loop with three cells. The inputs' part of every step is one product.
#include <algorithm>

#include "operators/activations.hpp"
#include "operators/table.hpp"

namespace graft::onnx::detail {
namespace {

using Arrays = std::vector<Array>;

enum Input : std::size_t {
  kX = 0,
  kW = 1,
  kR = 2,
  kBias = 3,
  kLengths = 4,
  kFirstState = 5,
  kPeepholes = 7
};

/// One of the functions that a cell applies. `alpha` and `beta` hold the defaults of those it
/// takes.
struct Activation {
  std::string_view name;
  Array (*apply)(const Array& x, double alpha, double beta);
  std::optional<double> alpha{};
  std::optional<double> beta{};
};

constexpr Activation kActivations[] = {
    {"Relu", [](const Array& x, double /*a*/, double /*b*/) { return relu(x); }},
    {"Tanh", [](const Array& x, double /*a*/, double /*b*/) { return tanh(x); }},
    {"Sigmoid", [](const Array& x, double /*a*/, double /*b*/) { return sigmoid(x); }},
    {"Affine", [](const Array& x, double a, double b) { return a * x + b; }, 1, 0},
    {"LeakyRelu", [](const Array& x, double a, double /*b*/) { return leaky_relu(x, a); }, 0.01},
    {"ThresholdedRelu", [](const Array& x, double a, double /*b*/) { return where(x >= a, x, 0); },
     1},
    {"ScaledTanh", [](const Array& x, double a, double b) { return a * tanh(b * x); }, 1, 1},
    {"HardSigmoid", hard_sigmoid, 0.2, 0.5},
    {"Elu", [](const Array& x, double a, double /*b*/) { return elu(x, a); }, 1},
    {"Softsign", [](const Array& x, double /*a*/, double /*b*/) { return softsign(x); }},
    {"Softplus", [](const Array& x, double /*a*/, double /*b*/) { return softplus(x); }}};

/// The functions of all directions in order. Each takes the next alpha and beta only if it has one.
std::vector<Activation> activations_of(const Node& node, const std::vector<std::string>& names) {
  std::span<const double> alphas = node.attribute("activation_alpha").reals;
  std::span<const double> betas = node.attribute("activation_beta").reals;
  const auto take_next = [](std::optional<double>& value, std::span<const double>& left) {
    if (!value || left.empty()) return;
    value = left.front();
    left = left.subspan(1);
  };
  std::vector<Activation> all;
  for (const std::string& name : names) {
    // The table has refused any other name.
    all.push_back(*std::ranges::find(kActivations, name, &Activation::name));
    take_next(all.back().alpha, alphas);
    take_next(all.back().beta, betas);
  }
  return all;
}

/// One direction of a node.
struct Direction {
  const Node& node;
  std::int64_t number;
  std::span<const Activation> functions;

  Array own(const Array& all) const { return squeeze(slice(all, 0, {number, number + 1}), 0); }
  Array recurrent() const { return transpose(own(node[kR])); }
  /// The bias of the inputs (0), or of the state (1).
  Array bias(std::size_t half) const {
    return node.has(kBias) ? split(own(node[kBias]), 2)[half]
                           : zeros({node[kW].extent(1)}, node[kW].dtype());
  }
  Array apply(std::size_t function, const Array& x) const {
    const Activation& chosen = functions[function];
    return chosen.apply(x, chosen.alpha.value_or(0), chosen.beta.value_or(0));
  }
  /// Likewise for a gate's input, which may be clipped.
  Array gate(std::size_t function, const Array& x) const {
    const double limit = node.real("clip", 0);
    return apply(function, node.has_attribute("clip") ? clip(x, -limit, limit) : x);
  }
};

/// Takes the state and the inputs' part of the gates, and gives the next state.
using Cell = Arrays (*)(const Direction& direction, const Arrays& state, const Array& input);

Arrays plain_cell(const Direction& direction, const Arrays& state, const Array& input) {
  return {direction.gate(0, matmul(state[0], direction.recurrent()) + direction.bias(1) + input)};
}

Arrays gated_cell(const Direction& direction, const Arrays& state, const Array& input) {
  const Array& h = state[0];
  const Arrays x = split(input, 3, 1);
  const Arrays own = split(matmul(h, direction.recurrent()) + direction.bias(1), 3, 1);
  const Array update = direction.gate(0, x[0] + own[0]);
  const Array reset = direction.gate(0, x[1] + own[1]);
  const Array recalled = direction.node.flag("linear_before_reset")
                             ? reset * own[2]
                             : matmul(reset * h, split(direction.recurrent(), 3, 1)[2]) +
                                   split(direction.bias(1), 3)[2];
  return {(1 - update) * direction.gate(1, x[2] + recalled) + update * h};
}

/// The gates' order is input, output, forget, cell.
Arrays memory_cell(const Direction& direction, const Arrays& state, const Array& input) {
  const Node& node = direction.node;
  const Arrays gates =
      split(matmul(state[0], direction.recurrent()) + direction.bias(1) + input, 4, 1);
  const auto gate = [&](std::size_t which, const Array& memory) {
    if (!node.has(kPeepholes)) return direction.gate(0, gates[which]);
    return direction.gate(0,
                          gates[which] + split(direction.own(node[kPeepholes]), 3)[which] * memory);
  };
  const Array write = gate(0, state[1]);
  const Array keep = node.flag("input_forget") ? 1 - write : gate(2, state[1]);
  const Array memory = keep * state[1] + write * direction.gate(1, gates[3]);
  return {gate(1, memory) * direction.apply(2, memory), memory};
}

/// The last state, and then every step's output [time, batch, hidden].
Arrays run_direction(const Direction& direction, Cell cell, const Array& x, const Arrays& initial,
                     From from) {
  const Node& node = direction.node;
  const Array inputs = matmul(x, transpose(direction.own(node[kW]))) + direction.bias(0);
  const auto step = [&](const Arrays& state, const Arrays& now) {
    Arrays next = cell(direction, state, now[0]);
    if (!node.has(kLengths)) return std::pair(next, next[0]);
    // Past a sequence's end its state stands still, and its output is zero.
    const Array within = expand_dims(now[1] < cast(node[kLengths], DType::i64), 1);
    std::ranges::transform(next, state, next.begin(), [&](const Array& after, const Array& before) {
      return where(within, after, before);
    });
    return std::pair(next, where(within, next[0], 0));
  };
  auto [last, outputs] = map_accum(step, initial, Arrays{inputs, arange(x.extent(0))}, from);
  last.push_back(outputs);
  return last;
}

Values run(const Node& node, Cell cell, std::size_t states, const std::vector<std::string>& usual) {
  const std::string way = node.text("direction", "forward");
  const std::int64_t directions = way == "bidirectional" ? 2 : 1;
  const std::int64_t hidden = node[kR].extent(-1);
  expect(node[kX].rank() == 3 && node[kW].rank() == 3 && node[kR].rank() == 3 &&
             node[kW].extent(0) == directions && node.integer("hidden_size", hidden) == hidden,
         "X, W and R need three axes, which fit the direction and hidden_size");
  std::vector<std::string> names = node.attribute("activations").texts;
  for (std::int64_t i = 0; i < directions && !node.has_attribute("activations"); ++i) {
    names.insert(names.end(), usual.begin(), usual.end());
  }
  expect(names.size() >= directions * usual.size(), "it names too few activations");
  const std::vector<Activation> functions = activations_of(node, names);

  const bool batch_first = node.flag("layout");
  const auto turned = [&](const Array& x) { return batch_first ? swapaxes(x, 0, 1) : x; };
  const Array x = turned(node[kX]);
  std::vector<Arrays> results(states + 1);
  for (std::int64_t number = 0; number < directions; ++number) {
    const Direction direction{node, number, std::span(functions).subspan(number * usual.size())};
    Arrays initial(states, zeros({x.extent(1), hidden}, x.dtype()));
    for (std::size_t i = 0; i < states; ++i) {
      if (node.has(kFirstState + i)) initial[i] = direction.own(turned(node[kFirstState + i]));
    }
    const From from = number == 1 || way == "reverse" ? From::last : From::first;
    for (std::size_t i = 0;
         const Array& result : run_direction(direction, cell, x, initial, from)) {
      results[i++].push_back(result);
    }
  }
  const Array y = stack(results.back(), 1);
  Values outputs{batch_first ? transpose(y, {2, 0, 1, 3}) : y};
  for (std::size_t i = 0; i < states; ++i) {
    outputs.emplace_back(turned(stack(results[i])));
  }
  return outputs;
}

#define GRAFT_ONNX_RECURRENT                                                         \
  "activation_alpha activation_beta activations=Relu|Tanh|Sigmoid|Affine|LeakyRelu|" \
  "ThresholdedRelu|ScaledTanh|HardSigmoid|Elu|Softsign|Softplus clip "               \
  "direction=forward|reverse|bidirectional hidden_size layout"

constexpr Operator kOperators[] = {
    {"GRU",
     {3, 6},
     [](const Node& node) { return run(node, gated_cell, 1, {"Sigmoid", "Tanh"}); },
     GRAFT_ONNX_RECURRENT " linear_before_reset",
     2},
    {"LSTM",
     {3, 8},
     [](const Node& node) { return run(node, memory_cell, 2, {"Sigmoid", "Tanh", "Tanh"}); },
     GRAFT_ONNX_RECURRENT " input_forget",
     3},
    {"RNN",
     {3, 6},
     [](const Node& node) { return run(node, plain_cell, 1, {"Tanh"}); },
     GRAFT_ONNX_RECURRENT,
     2},
};

}  // namespace

Family recurrent() { return {"Recurrent layers", kOperators}; }

}  // namespace graft::onnx::detail
