#include "training/recipe.hpp"

#include <fmt/format.h>

#include <cmath>
#include <graft/graph/derivatives.hpp>
#include <graft/graph/elementwise.hpp>
#include <graft/graph/random.hpp>
#include <graft/graph/views.hpp>

#include "network/pass.hpp"
#include "training/gradients.hpp"
#include "training/seeds.hpp"

namespace graft::nn::detail {
namespace {

Network without_values(Network network) {
  std::vector<Array> values = network.values();
  for (Array& value : values) {
    value = placeholder(value.dtype(), value.shape());
  }
  network.set_values(values);
  return network;
}

/// A step writes over the old values, so one that fails must write them back.
std::vector<Trained> kept_if(const Array& good, std::vector<Trained> next,
                             const std::vector<Trained>& old) {
  for (std::size_t i = 0; i < next.size(); ++i) {
    next[i].value = where(good, next[i].value, old[i].value);
    for (std::size_t j = 0; j < next[i].memory.size(); ++j) {
      next[i].memory[j] = where(good, next[i].memory[j], old[i].memory[j]);
    }
  }
  return next;
}

}  // namespace

Recipe::Recipe(const Network& model, Loss objective, Optimizer rule, TrainerOptions settings,
               Group team)
    : network(without_values(model)),
      loss(std::move(objective)),
      optimizer(std::move(rule)),
      options(std::move(settings)),
      group(team) {
  const bool valid = options.clip_value >= 0 && options.clip_norm >= 0;
  if (!valid) throw Error("gradients are clipped to a limit above 0, or with 0 not at all");
  std::vector<std::size_t> buffers;
  for (std::size_t i = 0; i < network.variables().size(); ++i) {
    const Variable& variable = network.variables()[i];
    if (variable.role == Role::trained) {
      changing_positions_.push_back(i);
      trained_names_.push_back(variable.name);
      has_float64_ = has_float64_ || variable.value.dtype() == DType::f64;
    } else {
      (variable.role == Role::buffer ? buffers : frozen_positions_).push_back(i);
    }
  }
  changing_positions_.insert(changing_positions_.end(), buffers.begin(), buffers.end());
}

Variables Recipe::split(const std::vector<Trained>& variables) const {
  Variables parts;
  for (const std::size_t position : changing_positions_) {
    parts.changing.push_back(variables[position]);
  }
  for (const std::size_t position : frozen_positions_) {
    parts.frozen.push_back(variables[position].value);
  }
  return parts;
}

std::vector<Trained> Recipe::join(const Changing& changing, const Arrays& frozen) const {
  std::vector<Trained> variables(changing.size() + frozen.size());
  for (std::size_t i = 0; i < changing.size(); ++i) {
    variables[changing_positions_[i]] = changing[i];
  }
  for (std::size_t i = 0; i < frozen.size(); ++i) {
    variables[frozen_positions_[i]].value = frozen[i];
  }
  return variables;
}

Moment Recipe::moment_at(const Position& position) const {
  const double factor = options.schedule ? options.schedule(position.steps) : 1;
  if (!std::isfinite(factor) || factor < 0) {
    throw Error(
        fmt::format("the schedule gives {} after {} steps; it must be finite and at least 0",
                    factor, position.steps));
  }
  const std::vector<double> wide = optimizer.coefficients(position.steps + 1, factor);
  const Shape shape{std::ssize(wide)};
  // In float32 unless a parameter is float64, which some devices lack.
  return {random::key(derived_seed(position.seed, Stream::layers, position.passes)),
          has_float64_ ? Array::from<double>(shape, wide)
                       : Array::from<float>(shape, std::vector<float>(wide.begin(), wide.end()))};
}

Recipe::Arrays Recipe::parameters_of(const Changing& changing) const {
  Arrays parameters(trained_names_.size());
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    parameters[i] = changing[i].value;
  }
  return parameters;
}

Recipe::Arrays Recipe::buffers_of(const Changing& changing) const {
  Arrays buffers;
  for (const Trained& buffer : std::span(changing).subspan(trained_names_.size())) {
    buffers.push_back(buffer.value);
  }
  return buffers;
}

Array Recipe::run(const Arrays& parameters, Changing& changing, const Arrays& frozen,
                  const Array& inputs, const Array& key, const Shard& shard) const {
  Pass pass{.variables = network.variables(), .training = true, .key = key, .shard = shard};
  for (std::size_t i = 0; i < changing.size(); ++i) {
    pass.variables[changing_positions_[i]].value =
        i < parameters.size() ? parameters[i] : changing[i].value;
  }
  for (std::size_t i = 0; i < frozen.size(); ++i) {
    pass.variables[frozen_positions_[i]].value = frozen[i];
  }
  Array outputs = network.layer()(inputs, Scope(pass));
  for (std::size_t i = parameters.size(); i < changing.size(); ++i) {
    changing[i].value = pass.variables[changing_positions_[i]].value;
  }
  return outputs;
}

Recipe::Changing Recipe::updated(Changing changing, Arrays gradients, const Moment& moment) const {
  gradients = clipped(std::move(gradients), options);
  for (std::size_t i = 0; i < gradients.size(); ++i) {
    Arrays coefficients;
    for (std::int64_t j = 0; j < moment.coefficients.size(); ++j) {
      const Array coefficient = reshape(slice(moment.coefficients, 0, {j, j + 1}), {});
      coefficients.push_back(cast(coefficient, changing[i].value.dtype()));
    }
    changing[i] = optimizer.update(changing[i], gradients[i], coefficients);
  }
  return changing;
}

Stepped Recipe::step(const Changing& changing, const Arrays& frozen, const Batch& batch,
                     const Moment& moment) const {
  if (!loss) throw Error("a trainer with no loss cannot step; call forward, backward and update");
  const Shard shard = Shard::of(batch.inputs, group);
  Changing next = changing;
  auto [value, gradients] = value_and_grad([&](const Arrays& parameters) {
    const Array outputs = run(parameters, next, frozen, shard.cut(batch.inputs), moment.key, shard);
    const Array own = loss(outputs, shard.cut(batch.targets));
    return shard.shared ? own * shard.share : own;
  })(parameters_of(changing));
  if (shard.shared) {
    gradients.push_back(value);
    gradients = summed_over_processes(std::move(gradients));
    value = gradients.back();
    gradients.pop_back();
  }
  const Array good =
      all_finite({&value, 1}) & are_usable(gradients, options) & all_finite(buffers_of(next));
  return {value, good,
          kept_if(good, updated(std::move(next), std::move(gradients), moment), changing)};
}

std::pair<Array, Recipe::Arrays> Recipe::forward(const Changing& changing, const Arrays& frozen,
                                                 const Array& inputs, const Array& key) const {
  const Shard shard = Shard::of(inputs, group);
  Changing next = changing;
  const Array outputs = run(parameters_of(changing), next, frozen, shard.cut(inputs), key, shard);
  // Statistics that once are NaN stay so.
  const Array good = all_finite(buffers_of(next));
  Arrays buffers;
  for (std::size_t i = trained_names_.size(); i < next.size(); ++i) {
    buffers.push_back(cast(where(good, next[i].value, changing[i].value), next[i].value.dtype()));
  }
  return {shard.gather(outputs), buffers};
}

Recipe::Arrays Recipe::backward(const Changing& changing, const Arrays& frozen, const Array& inputs,
                                const Array& key, const Array& output_gradient) const {
  const Shard shard = Shard::of(inputs, group);
  const auto [parameters, own_inputs] = grad([&](const std::pair<Arrays, Array>& variables) {
    Changing next = changing;
    const Array outputs = run(variables.first, next, frozen, variables.second, key, shard);
    return sum(outputs * shard.cut(output_gradient)) * (shard.share > 0 ? 1 : 0);
  })(std::pair(parameters_of(changing), shard.cut(inputs)));
  Arrays gradients = shard.shared ? summed_over_processes(parameters) : parameters;
  gradients.push_back(is_float(inputs.dtype()) ? shard.gather(own_inputs) : zeros_like(inputs));
  return gradients;
}

std::pair<Array, Recipe::Changing> Recipe::update(const Changing& changing, const Arrays& gradients,
                                                  const Moment& moment) const {
  const Array good = are_usable(gradients, options);
  return {good, kept_if(good, updated(changing, gradients, moment), changing)};
}

}  // namespace graft::nn::detail
