#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <graft/graph/explain.hpp>

#include "compiler/donate.hpp"
#include "compiler/pipeline.hpp"
#include "compiler/place.hpp"
#include "execution/executor.hpp"

namespace graft {
namespace {

detail::Plan plan_for(const Runtime& runtime, std::span<const Program::Parameter> parameters,
                      std::span<const Array> results) {
  std::vector<Array> placeholders;
  detail::Interface interface;
  std::vector<bool> is_donated;
  for (const auto& [placeholder, operand, donated] : parameters) {
    if (operand.dtype != placeholder.dtype() || operand.shape != placeholder.shape()) {
      throw ShapeError(fmt::format("a parameter of {} cannot take {}", to_string(placeholder),
                                   to_string(operand)));
    }
    placeholders.push_back(placeholder);
    interface.arguments.push_back(operand);
    is_donated.push_back(donated);
  }
  const detail::Graph placed =
      detail::place(runtime, detail::graph_of(runtime, placeholders, results));
  detail::Plan plan = detail::plan_of(runtime, placed, interface);
  detail::reuse_donated(plan, is_donated);
  return plan;
}

void expect_layouts(std::string_view what, const std::vector<Layout>& wanted, TensorList tensors) {
  if (tensors.size() != wanted.size()) {
    throw ShapeError(
        fmt::format("the program has {} {}s, not {}", wanted.size(), what, tensors.size()));
  }
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const Layout& given = tensors[i]->layout();
    if (given == wanted[i]) continue;
    throw ShapeError(fmt::format("the program's {} {} is {}, not {}", what, i, to_string(wanted[i]),
                                 to_string(given)));
  }
}

}  // namespace

Program::Program(const Runtime& runtime, std::span<const Parameter> parameters,
                 std::span<const Array> results)
    : executor_(std::make_shared<Executor>(plan_for(runtime, parameters, results))) {
  if (runtime.report().config.log >= LogLevel::info) runtime.log(LogLevel::info, to_string(*this));
}

std::vector<Tensor> Program::run(TensorList arguments) const {
  expect_layouts("argument", executor_->routine.argument_layouts(), arguments);
  return executor_->run(arguments, nullptr);
}

std::vector<Tensor> Program::consume(std::vector<Tensor> arguments) const {
  expect_layouts("argument", executor_->routine.argument_layouts(),
                 detail::addresses_of(arguments));
  return executor_->consume(std::move(arguments), nullptr);
}

void Program::run(TensorList arguments, TensorList results) const {
  expect_layouts("argument", executor_->routine.argument_layouts(), arguments);
  if (!executor_->donations.empty()) {
    throw Error("a program with donated arguments chooses where its results lie; call consume");
  }
  expect_layouts("result", executor_->routine.result_layouts(), results);
  for (std::size_t i = 0; i < results.size(); ++i) {
    const auto overlaps = [&](const Tensor* other) { return results[i]->may_overlap(*other); };
    if (std::ranges::any_of(arguments, overlaps) ||
        std::ranges::any_of(results.first(i), overlaps)) {
      throw ShapeError(
          fmt::format("the program's result {} overlaps an argument or another result", i));
    }
  }
  executor_->run(arguments, results, nullptr);
}

std::vector<double> Program::time_steps(TensorList arguments) const {
  using Clock = std::chrono::steady_clock;
  expect_layouts("argument", executor_->routine.argument_layouts(), arguments);
  std::vector<double> seconds(steps().size());
  Clock::time_point last = Clock::now();
  const detail::Observer time = [&](std::size_t step, const Kernel& kernel, TensorList /*all*/) {
    kernel.backend().wait();
    const Clock::time_point before = std::exchange(last, Clock::now());
    seconds[step] += std::chrono::duration<double>(last - before).count();
  };
  executor_->run(arguments, &time);
  return seconds;
}

const std::vector<StepInfo>& Program::steps() const { return executor_->steps; }
std::size_t Program::arena_bytes() const { return executor_->routine.arena_bytes(); }

}  // namespace graft
