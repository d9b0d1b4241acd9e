#include <fmt/format.h>
#include <fmt/ranges.h>

#include <graft/graph/explain.hpp>
#include <nlohmann/json.hpp>

namespace graft {
namespace {

/// The step's title, its operands, and then its transfers and refusals.
std::vector<std::string> lines_of(const StepInfo& step) {
  std::vector<std::string> lines{step.capability + " on " + step.backend, step.operands};
  if (step.is_in_else) lines[0].insert(0, "else ");
  if (step.operations != std::vector{step.capability})
    lines[0] += fmt::format(" ({})", fmt::join(step.operations, ", "));
  if (!step.labels.empty()) lines.push_back(fmt::format("for {}", fmt::join(step.labels, ", ")));
  for (const std::string& transfer : step.transfers) {
    lines.push_back("moves " + transfer);
  }
  for (const auto& [backend, reason] : step.declined) {
    lines.push_back(fmt::format("{} declined {}", backend, reason));
  }
  return lines;
}

/// How many loops and branches the step is in.
std::size_t depth_of(const Program& program, const StepInfo& step) {
  return step.parent ? 1 + depth_of(program, program.steps()[*step.parent]) : 0;
}

/// A plugin's words and a model's names stay text in a Graphviz label.
std::string escaped(std::string_view line) {
  std::string text;
  for (const char character : line) {
    if (character == '"' || character == '\\') text += '\\';
    text += character;
    if (character == '&') text += "amp;";
  }
  return text;
}

}  // namespace

std::string to_string(const Program& program) {
  std::string text = fmt::format("a program of {} steps, with {} bytes of temporaries",
                                 program.steps().size(), program.arena_bytes());
  for (std::size_t number = 0; const StepInfo& step : program.steps()) {
    const std::string indent(4 * depth_of(program, step), ' ');
    text += fmt::format("\n{}{:4} {}", indent, number++,
                        fmt::join(lines_of(step), "\n       " + indent));
  }
  return text;
}

std::string to_dot(const Program& program) {
  std::string text = "digraph program {\n  node [shape=box];\n";
  for (std::size_t number = 0; number < program.steps().size(); ++number) {
    const StepInfo& step = program.steps()[number];
    std::string label;
    for (const std::string& line : lines_of(step)) {
      label += escaped(line) + "\\l";
    }
    text += fmt::format("  step{} [label=\"{}\"];\n", number, label);
    if (step.parent)
      text += fmt::format("  step{} -> step{} [style=dashed];\n", *step.parent, number);
    for (const std::size_t argument : step.arguments) {
      text +=
          fmt::format("  argument{0} [shape=oval];\n  argument{0} -> step{1};\n", argument, number);
    }
    for (const std::size_t producer : step.producers) {
      text += fmt::format("  step{} -> step{};\n", producer, number);
    }
  }
  return text + "}\n";
}

std::string to_trace(const Program& program, TensorList arguments) {
  const std::vector<double> seconds = program.time_steps(arguments);
  nlohmann::json events = nlohmann::json::array();
  double microseconds = 0;
  for (std::size_t number = 0; number < seconds.size(); ++number) {
    const StepInfo& step = program.steps()[number];
    events.push_back({{"name", step.capability},
                      {"cat", step.backend},
                      {"ph", "X"},
                      {"pid", 1},
                      {"tid", 1},
                      {"ts", microseconds},
                      {"dur", seconds[number] * 1e6},
                      {"args", {{"step", number}, {"details", lines_of(step)}}}});
    microseconds += seconds[number] * 1e6;
  }
  return nlohmann::json{{"traceEvents", events}}.dump(-1, ' ', false,
                                                      nlohmann::json::error_handler_t::replace);
}

}  // namespace graft
