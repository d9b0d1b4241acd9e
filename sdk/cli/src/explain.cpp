#include <fmt/format.h>

#include <graft/graph/explain.hpp>

#include "commands.hpp"
#include "json.hpp"
#include "models/steps.hpp"
#include "models/workload.hpp"

namespace graft::cli {

int explain(CommandLine& line) {
  const ModelOptions options(line, ModelOptions::Absent::random);
  const auto& dot = line.flag("dot", "draw the plan, for Graphviz");
  line.parse();
  if (dot && line.json()) throw UsageError("choose one of --dot and --json");
  const Runtime runtime{line.config()};
  const Workload workload = options.load();
  const Program program = onnx::Session(runtime, workload.model).prepare(workload.inputs).program;

  if (!line.json()) {
    fmt::print("{}", dot ? to_dot(program) : to_string(program) + "\n");
    return 0;
  }
  Json steps = Json::array();
  for (const StepInfo& step : program.steps()) {
    steps.push_back(json_of(step));
  }
  print_document({{"steps", steps}, {"arena_bytes", program.arena_bytes()}});
  return 0;
}

}  // namespace graft::cli
