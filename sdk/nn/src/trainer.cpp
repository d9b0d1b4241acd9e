#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <graft/graph/derivatives.hpp>
#include <graft/graph/elementwise.hpp>
#include <graft/graph/reductions.hpp>
#include <graft/nn/trainer.hpp>

#include "labels.hpp"

namespace graft::nn {
namespace {

std::vector<Array> values_of(const std::vector<Trained>& state) {
  std::vector<Array> values;
  values.reserve(state.size());
  for (const Trained& parameter : state) {
    values.push_back(parameter.value);
  }
  return values;
}

auto step_function(Network network, Loss loss, const Optimizer& optimizer) {
  const auto loss_and_gradients =
      value_and_grad([network = std::move(network), loss = std::move(loss)](
                         const std::vector<Array>& parameters, const Batch& batch) {
        return loss(network.apply(parameters, batch.inputs), batch.targets);
      });
  return
      [=](std::vector<Trained> state, const Batch& batch, const std::vector<Array>& coefficients) {
        const auto [value, gradients] = loss_and_gradients(values_of(state), batch);
        for (std::size_t i = 0; i < state.size(); ++i) {
          std::vector<Array> matching = coefficients;
          for (Array& coefficient : matching) {
            coefficient = cast(coefficient, state[i].value.dtype());
          }
          state[i] = optimizer.update(state[i], gradients[i], matching);
        }
        return std::pair(value.dtype() == DType::f64 ? value : cast(value, DType::f32), state);
      };
}

}  // namespace

Trainer::Trainer(const Runtime& runtime, Network network, Loss loss, Optimizer optimizer)
    : network_(std::move(network)),
      optimizer_(std::move(optimizer)),
      step_(runtime, step_function(network_, std::move(loss), optimizer_)) {
  for (const Array& parameter : evaluate(runtime, network_.parameters())) {
    const Array nothing_yet(Tensor::zeros(parameter.dtype(), parameter.shape()));
    state_.push_back({parameter, std::vector(optimizer_.memory, nothing_yet)});
  }
}

/// In float32 unless a parameter is float64, which some devices lack.
std::vector<Array> Trainer::next_coefficients() const {
  const bool wide = std::ranges::any_of(
      state_, [](const Trained& parameter) { return parameter.value.dtype() == DType::f64; });
  std::vector<Array> arrays;
  for (const double value : optimizer_.coefficients(steps_ + 1)) {
    arrays.push_back(wide ? Array::from({}, {value})
                          : Array::from({}, {static_cast<float>(value)}));
  }
  return arrays;
}

double Trainer::step(const Batch& batch) {
  auto [loss, state] = step_(state_, batch, next_coefficients());
  const double value = loss.dtype() == DType::f64 ? loss.item<double>() : loss.item<float>();
  if (!std::isfinite(value)) {
    throw Error(
        fmt::format("the loss is {} at step {}; check that the inputs are finite and each "
                    "label is a class, or lower the learning rate",
                    value, steps_ + 1));
  }
  network_.set_parameters(values_of(state));
  state_ = std::move(state);
  ++steps_;
  return value;
}

Program Trainer::program(const Batch& batch) const {
  return step_.program(state_, batch, next_coefficients());
}

double accuracy(const Runtime& runtime, const Network& network, const Dataset& data,
                std::int64_t batch_size) {
  const auto count_right = compile(runtime, [&](const Batch& batch) {
    const Array logits = network(batch.inputs);
    const Array labels = class_numbers(logits, batch.targets);
    return sum(argmax(logits, -1) == labels);
  });
  std::int64_t right = 0;
  for (const Batch& batch : data.batches(batch_size)) {
    right += count_right(batch).item<std::int64_t>();
  }
  return static_cast<double>(right) / static_cast<double>(data.targets().size());
}

}  // namespace graft::nn
