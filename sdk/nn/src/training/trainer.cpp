#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <graft/graph/compile.hpp>
#include <graft/graph/elementwise.hpp>
#include <graft/graph/reductions.hpp>
#include <graft/nn/progress.hpp>
#include <graft/nn/trainer.hpp>

#include "network/pass.hpp"
#include "training/numbers.hpp"
#include "training/recipe.hpp"
#include "training/seeds.hpp"

namespace graft::nn {
namespace {

using detail::Recipe;

/// One of a recipe's functions, as something to compile.
template <auto function>
struct Calling {
  const Recipe* recipe;

  auto operator()(const auto&... arguments) const { return (recipe->*function)(arguments...); }
};

void expect_fit(const Recipe& recipe, const TrainingState& state) {
  const std::vector<Variable>& variables = recipe.network.variables();
  if (state.variables.size() != variables.size()) {
    throw ShapeError(fmt::format("the network has {} variables, not {}", variables.size(),
                                 state.variables.size()));
  }
  for (std::size_t i = 0; i < variables.size(); ++i) {
    const auto& [value, memory] = state.variables[i];
    const std::size_t needed =
        variables[i].role == Role::trained ? recipe.optimizer.memory.size() : 0;
    if (memory.size() != needed) {
      throw ShapeError(fmt::format("the optimiser remembers {} arrays for {}, not {}", needed,
                                   variables[i].name, memory.size()));
    }
    detail::expect_fit(variables[i], value.dtype(), value.shape());
    for (const Array& remembered : memory) {
      detail::expect_fit(variables[i], remembered.dtype(), remembered.shape());
    }
  }
}

[[noreturn]] void refuse_step(const Position& position, std::string_view culprit) {
  throw Error(
      fmt::format("{} is not finite, or about to overflow, at step {}, which has changed nothing; "
                  "check that the "
                  "inputs are finite, lower the learning rate, or set clip_norm",
                  culprit, position.steps + 1));
}

TrainingState from_first_process(const Runtime& runtime, TrainingState state) {
  for (auto& [value, memory] : state.variables) {
    value = broadcast(value);
    for (Array& remembered : memory) {
      remembered = broadcast(remembered);
    }
  }
  state.variables = evaluate(runtime, state.variables);
  using Words = std::array<std::int64_t, sizeof(Position) / sizeof(std::int64_t)>;
  auto words = std::bit_cast<Words>(state.position);
  const Array own = Array::from<std::int64_t>({std::ssize(words)}, words);
  std::ranges::copy(evaluate(runtime, broadcast(own)).to_vector<std::int64_t>(), words.begin());
  state.position = std::bit_cast<Position>(words);
  return state;
}

}  // namespace

struct detail::TrainerPrograms {
  TrainerPrograms(Runtime shared, Recipe rules)
      : runtime(std::move(shared)), recipe(std::move(rules)) {}

  Runtime runtime;
  Recipe recipe;
  Compiled<Calling<&Recipe::step>> step{runtime, {&recipe}};
  Compiled<Calling<&Recipe::forward>> forward{runtime, {&recipe}};
  Compiled<Calling<&Recipe::backward>> backward{runtime, {&recipe}};
  Compiled<Calling<&Recipe::update>> update{runtime, {&recipe}};
};

Trainer::Trainer(const Runtime& runtime, const Network& network, Loss loss, Optimizer optimizer,
                 TrainerOptions options)
    : programs_(std::make_shared<detail::TrainerPrograms>(
          runtime, Recipe(network, std::move(loss), std::move(optimizer), std::move(options),
                          group_of(runtime)))) {
  const Recipe& recipe = programs_->recipe;
  TrainingState state{{}, {.seed = recipe.options.seed}};
  for (const auto& [name, role, value] : network.variables()) {
    Trained& variable = state.variables.emplace_back(Trained{value});
    while (role == Role::trained && variable.memory.size() < recipe.optimizer.memory.size()) {
      variable.memory.emplace_back(Tensor::zeros(value.dtype(), value.shape()));
    }
  }
  restore(std::move(state));
}

double Trainer::step(const Batch& batch) {
  detail::Stepped stepped = programs_->step.donating(std::move(changing_), frozen_, batch,
                                                     programs_->recipe.moment_at(position_));
  changing_ = std::move(stepped.changing);
  const double value = number_in(stepped.loss);
  if (!std::isfinite(value)) {
    throw Error(
        fmt::format("the loss is {} at step {}; check that the inputs are finite and that each "
                    "label and index is in range, or lower the learning rate",
                    value, position_.steps + 1));
  }
  if (!stepped.is_sound.item<bool>()) refuse_step(position_, "a gradient or a running statistic");
  ++position_.steps;
  ++position_.passes;
  return value;
}

EpochReport Trainer::train(const Dataset& data, const EpochOptions& options) {
  if (options.steps < 1) throw Error("train needs at least one step");
  if (position_.examples > 0 && position_.dataset != data.size()) {
    throw Error(
        fmt::format("training stopped within an epoch of {} examples, but this dataset has {}; "
                    "give it the same data",
                    position_.dataset, data.size()));
  }
  Batches batches = data.shuffled(
      options.batch_size, derived_seed(position_.seed, detail::Stream::data, position_.epochs));
  batches.skip(position_.examples);
  position_.dataset = data.size();

  const std::int64_t first = position_.examples;
  const std::int64_t steps = std::min(options.steps, std::ssize(batches));
  const std::int64_t examples =
      steps < std::ssize(batches) ? steps * options.batch_size : data.size() - first;
  Progress progress(leads() ? options.title : "", examples);
  for (std::int64_t i = 0; i < steps; ++i) {
    const Batch batch = batches[i];
    progress.advance(batch.inputs.extent(0), step(batch));
    position_.examples += batch.inputs.extent(0);
  }
  if (position_.examples == data.size()) {
    position_.examples = 0;
    ++position_.epochs;
  }
  return {progress.mean_loss(), examples, progress.seconds()};
}

Forward Trainer::forward(const Array& inputs) {
  const Recipe& recipe = programs_->recipe;
  Forward pass{{}, evaluate(programs_->runtime, inputs), {}, position_};
  std::tie(pass.outputs, pass.buffers) =
      programs_->forward(changing_, frozen_, pass.inputs, recipe.moment_at(position_).key);
  // The trainer gets the next buffers, and the pass those that it read.
  for (std::size_t i = 0; i < pass.buffers.size(); ++i) {
    std::swap(pass.buffers[i], changing_[recipe.trained_names().size() + i].value);
  }
  ++position_.passes;
  return pass;
}

Gradients Trainer::backward(const Forward& pass, const Array& output_gradient) const {
  const Recipe& recipe = programs_->recipe;
  const std::vector<std::string>& names = recipe.trained_names();
  if (pass.position.steps != position_.steps ||
      names.size() + pass.buffers.size() != changing_.size()) {
    throw Error("backward needs a pass of this trainer since its last update; call forward again");
  }
  if (output_gradient.shape() != pass.outputs.shape()) {
    throw ShapeError("backward needs a gradient like the outputs, " + to_string(pass.outputs) +
                     ", not " + to_string(output_gradient));
  }
  std::vector<Trained> then = changing_;
  for (std::size_t i = 0; i < pass.buffers.size(); ++i) {
    then[names.size() + i].value = pass.buffers[i];
  }
  const std::vector<Array> arrays = programs_->backward(
      then, frozen_, pass.inputs, recipe.moment_at(pass.position).key, output_gradient);
  Gradients gradients{{}, arrays.back()};
  for (std::size_t i = 0; i < names.size(); ++i) {
    gradients.parameters[names[i]] = arrays[i];
  }
  return gradients;
}

void Trainer::update(const Gradients& gradients) {
  const Recipe& recipe = programs_->recipe;
  std::vector<Array> arrays;
  for (const std::string& name : recipe.trained_names()) {
    const auto found = gradients.parameters.find(name);
    if (found == gradients.parameters.end()) throw Error("update needs a gradient for " + name);
    const Array& gradient = arrays.emplace_back(found->second);
    detail::expect_fit({name, Role::trained, changing_[arrays.size() - 1].value}, gradient.dtype(),
                       gradient.shape());
  }
  Array good;
  std::tie(good, changing_) =
      programs_->update.donating(std::move(changing_), arrays, recipe.moment_at(position_));
  if (!good.item<bool>()) refuse_step(position_, "a gradient");
  ++position_.steps;
}

Network Trainer::network() const {
  std::vector<Array> values;
  for (const Trained& variable : state().variables) {
    values.push_back(variable.value);
  }
  Network network = programs_->recipe.network;
  network.set_values(values);
  return network;
}

const Optimizer& Trainer::optimizer() const { return programs_->recipe.optimizer; }

Group Trainer::group() const { return programs_->recipe.group; }

TrainingState Trainer::state() const {
  return {programs_->recipe.join(changing_, frozen_), position_};
}

void Trainer::restore(TrainingState state) {
  const Runtime& runtime = programs_->runtime;
  expect_fit(programs_->recipe, state);
  if (group().size > 1) state = from_first_process(runtime, std::move(state));
  detail::Variables variables = programs_->recipe.split(evaluate(runtime, state.variables));
  changing_ = std::move(variables.changing);
  frozen_ = std::move(variables.frozen);
  position_ = state.position;
}

Program Trainer::program(const Batch& batch) const {
  return programs_->step.program(changing_, frozen_, batch, programs_->recipe.moment_at(position_));
}

}  // namespace graft::nn
