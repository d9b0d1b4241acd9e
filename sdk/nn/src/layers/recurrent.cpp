#include <graft/capabilities/capability.hpp>
#include <graft/graph/activations.hpp>
#include <graft/graph/control.hpp>
#include <graft/graph/joining.hpp>
#include <graft/nn/layers/activations.hpp>
#include <graft/nn/layers/recurrent.hpp>

#include "layers/parameters.hpp"

namespace graft::nn {
namespace {

/// The hidden state, then whatever else a cell carries.
using State = std::vector<Array>;

struct Cell {
  std::int64_t gates;
  std::size_t states;
  /// Whether it only ever adds its two terms, so that one bias can stand for both.
  bool adds_terms;
  /// The next state, from the input's and the hidden state's terms [batch, gates x size].
  State (*next)(const Array& from_input, const Array& from_hidden, const State& state);
};

State tanh_cell(const Array& from_input, const Array& from_hidden, const State& /*state*/) {
  return {graft::tanh(from_input + from_hidden)};
}

State relu_cell(const Array& from_input, const Array& from_hidden, const State& /*state*/) {
  return {graft::relu(from_input + from_hidden)};
}

State lstm_cell(const Array& from_input, const Array& from_hidden, const State& state) {
  const std::vector<Array> gates = split(from_input + from_hidden, 4, 1);
  const Array cell =
      graft::sigmoid(gates[1]) * state[1] + graft::sigmoid(gates[0]) * graft::tanh(gates[2]);
  return {graft::sigmoid(gates[3]) * graft::tanh(cell), cell};
}

State gru_cell(const Array& from_input, const Array& from_hidden, const State& state) {
  const std::vector<Array> input = split(from_input, 3, 1);
  const std::vector<Array> hidden = split(from_hidden, 3, 1);
  const Array reset = graft::sigmoid(input[0] + hidden[0]);
  const Array update = graft::sigmoid(input[1] + hidden[1]);
  const Array fresh = graft::tanh(input[2] + reset * hidden[2]);
  return {fresh + update * (state[0] - fresh)};
}

struct Recurrent {
  Cell cell;
  std::int64_t size;
  RecurrentOptions options;

  Array operator()(const Array& input, const Scope& scope) const {
    expect(input.rank() == 3, "it needs the axes [batch, time, features]");
    expect(size >= 1 && options.layers >= 1, "it needs a size and a count of layers of at least 1");
    expect(!options.bidirectional || !scope.stepping(),
           "a bidirectional layer needs the whole sequence, so it cannot be stepped");
    Array x = input;
    for (std::int64_t layer = 0; layer < options.layers; ++layer) {
      if (layer > 0) x = dropout(options.dropout)(x, scope);
      const std::string suffix = "_l" + std::to_string(layer);
      std::vector<Array> directions{sweep(x, scope, suffix, From::first)};
      if (options.bidirectional) {
        directions.push_back(sweep(x, scope, suffix + "_reverse", From::last));
      }
      x = graft::concatenate(directions, 2);
    }
    return x;
  }

  /// One layer in one direction.
  Array sweep(const Array& x, const Scope& scope, const std::string& suffix, From from) const {
    const auto parameter = [&](const char* name, const Shape& shape) {
      return scope.parameter(name + suffix, x.dtype(), shape, for_inputs(size));
    };
    const std::int64_t width = cell.gates * size;
    const Array input_weight = parameter("weight_ih", {width, x.extent(2)});
    const Array hidden_weight = parameter("weight_hh", {width, size});
    Array input_bias = options.bias ? parameter("bias_ih", {width}) : Array();
    Array hidden_bias = options.bias ? parameter("bias_hh", {width}) : Array();
    if (options.bias && cell.adds_terms) input_bias = input_bias + std::exchange(hidden_bias, {});

    std::vector<Array*> memory;
    State start;
    for (std::size_t i = 0; i < cell.states; ++i) {
      memory.push_back(&scope.memory(zeros({x.extent(0), size}, hidden_weight.dtype())));
      start.push_back(*memory.back());
    }
    const auto step = [&](const State& state, const Array& from_input) {
      const State next = cell.next(from_input, linear(state[0], hidden_weight, hidden_bias), state);
      return std::pair(next, next[0]);
    };
    // The inputs' terms need no state, so they are one product for all times.
    const auto [last, outputs] =
        map_accum(step, start, linear(swapaxes(x, 0, 1), input_weight, input_bias), from);
    for (std::size_t i = 0; i < cell.states; ++i) {
      *memory[i] = last[i];
    }
    return swapaxes(outputs, 0, 1);
  }
};

}  // namespace

Layer rnn(std::int64_t size, const RecurrentOptions& options, Nonlinearity nonlinearity) {
  const Cell cell{.gates = 1,
                  .states = 1,
                  .adds_terms = true,
                  .next = nonlinearity == Nonlinearity::tanh ? tanh_cell : relu_cell};
  return {"rnn", Recurrent{cell, size, options}};
}

Layer lstm(std::int64_t size, const RecurrentOptions& options) {
  const Cell cell{.gates = 4, .states = 2, .adds_terms = true, .next = lstm_cell};
  return {"lstm", Recurrent{cell, size, options}};
}

Layer gru(std::int64_t size, const RecurrentOptions& options) {
  const Cell cell{.gates = 3, .states = 1, .adds_terms = false, .next = gru_cell};
  return {"gru", Recurrent{cell, size, options}};
}

}  // namespace graft::nn
