// An item takes each element through every step, with its carries in registers.
#include <fmt/core.h>

#include <algorithm>
#include <graft/kernel_source/generate.hpp>

#include "language/arithmetic.hpp"
#include "language/expression.hpp"

namespace graft::kernel_source {
namespace {

std::string name_of(const Problem<Recurrence>& problem, std::size_t operand) {
  return operand < problem.params.step.input_count ? input_name(operand)
                                                   : fmt::format("output{}", operand);
}

/// Input "x" has its value for step t in `x_now`.
std::string body_of(KernelWriter& writer, const Problem<Recurrence>& problem) {
  const MapProgram& step = problem.params.step;
  const std::size_t carries = problem.initial.size();
  std::string before;
  std::string loads;
  std::string stores;
  std::string after;
  for (std::size_t i = 0; i < problem.operands.size(); ++i) {
    const std::string name = name_of(problem, i);
    const std::string type = type_of(problem.operands[i].dtype);
    if (i < carries) {
      before += fmt::format("  {1} {0}_now = {0}[at.{0}];\n", name, type);
      stores += fmt::format("    {}_now = {};\n", name, output_text(step, i));
    } else if (i < step.input_count) {
      loads += fmt::format("    const {1} {0}_now = {0}[at.{0} + t * {0}_step];\n", name, type);
    } else if (i < step.input_count + carries) {
      after += fmt::format("  {0}[at.{0}] = {1}_now;\n", name, input_name(i - step.input_count));
    } else {
      stores += fmt::format("    {0}[at.{0} + t * {0}_step] = {1};\n", name,
                            value_name(problem.params.kept[i - step.input_count - carries]));
    }
  }
  const std::string statements =
      program_text(writer, step, [](const std::string& input) { return input + "_now"; });
  return fmt::format("{}  for (Index t = 0; t < steps; ++t) {{\n{}{}{}  }}\n{}", before, loads,
                     statements, stores, after);
}

}  // namespace

Plan generate(const Problem<Recurrence>& problem, const Target& target) {
  const Shape& whole = problem.whole_shape();
  Planner planner{target};
  KernelWriter writer(planner, "recurrence");
  Streams streams;
  for (const View& view : views_of(problem.operands)) {
    const std::string name = name_of(problem, view.location.operand);
    // A carry has no axis of steps.
    Strides& strides = streams[name] = Dims::filled(whole.size(), 0);
    std::ranges::copy(view.strides, strides.end() - view.rank());
    if (is_input(name)) {
      writer.reads(name, view);
    } else {
      writer.writes(name, view);
    }
  }
  Space elements = Space::of(whole, streams);
  const Axis steps = elements.extract(0);
  writer.number("steps", steps.extent);
  writer.line(steps, names_of(streams));
  const std::string lead = name_of(problem, problem.operands.size() - 1);
  writer.launch_each(elements.arranged_for(lead), names_of(streams), body_of(writer, problem));
  return planner.plan;
}

}  // namespace graft::kernel_source
