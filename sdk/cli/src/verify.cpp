// Each step runs on its backend and on `reference`, from the same inputs. So errors do not add up,
// and the first step that differs is the one at fault.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <graft/graph/watch.hpp>

#include "commands.hpp"
#include "json.hpp"
#include "models/distance.hpp"
#include "models/steps.hpp"
#include "models/workload.hpp"

namespace graft::cli {
namespace {

/// Ends the run.
struct Divergence : std::exception {
  std::optional<std::size_t> number;
  StepInfo step;
  Distance distance;
  std::vector<std::int64_t> element;
  double allowed = 0;
};

std::vector<std::int64_t> coordinates_of(std::size_t position, const Shape& shape) {
  std::vector<std::int64_t> element(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0; position /= shape[axis]) {
    element[axis] = static_cast<std::int64_t>(position % shape[axis]);
  }
  return element;
}

class Verifier : public StepWatcher {
 public:
  Verifier(Backend reference, double tolerance)
      : reference_(std::move(reference)), tolerance_(tolerance) {}

  /// The reference goes first, since the step may write over its inputs.
  void before(const Step& step) override {
    const AnyProblem& problem = step.kernel.problem();
    twins_.clear();
    for (std::size_t i = 0; i < step.operands.size(); ++i) {
      const Tensor& operand = *step.operands[i];
      const Access access = problem.operands()[i].access;
      twins_.push_back(access == Access::overwrite ? Tensor::like(operand) : operand);
      if (access == Access::update) twins_.back() = operand.clone();
    }
    std::vector<const Tensor*> operands(twins_.size());
    std::ranges::transform(twins_, operands.begin(), [](const Tensor& twin) { return &twin; });
    const AnyProblem same = AnyProblem::of_call(problem.capability(), problem.params(), operands);
    if (!reference_.query(same).accepted) {
      ++skipped;
      twins_.clear();
      return;
    }
    reference_.prepare(same).sync_and_run(operands);
    // A mean of centred values is all rounding, so it is measured against its terms.
    const bool sums = problem.capability().name == "reduce" && !problem.is_empty();
    least_scale_ = sums ? 0.01 * typical_size(twins_[0]) : 0;
  }

  void after(const Step& step) override {
    if (twins_.empty()) return;
    const AnyProblem& problem = step.kernel.problem();
    const Backend backend = step.kernel.backend();
    for (std::size_t i = 0; i < twins_.size(); ++i) {
      if (!problem.operands()[i].is_written()) continue;
      Divergence found;
      found.distance = distance(*step.operands[i], twins_[i], least_scale_);
      found.allowed = tolerance_ + backend.query(problem).tolerance;
      largest_error = std::max(largest_error, found.distance.error);
      if (found.distance.error <= found.allowed) continue;
      found.number = step.number;
      found.step = {
          std::string(problem.capability().name), backend.name(), to_string(problem), {}, {}};
      found.element = coordinates_of(found.distance.position, twins_[i].shape());
      throw std::move(found);
    }
    ++agreed;
  }

  std::size_t agreed = 0;
  std::size_t skipped = 0;  ///< That the reference lacks.
  double largest_error = 0;

 private:
  Backend reference_;
  double tolerance_;
  std::vector<Tensor> twins_;
  double least_scale_ = 0;
};

std::optional<Divergence> first_divergence(const Runtime& runtime, const Workload& workload) {
  std::optional<onnx::Session::Call> call;
  try {
    call = onnx::Session(runtime, workload.model).prepare(workload.inputs);
    fmt::print(stderr, "Running {} steps beside the reference, which is slow.\n",
               call->program.steps().size());
    call->program.run(call->arguments());
    return std::nullopt;
  } catch (Divergence& found) {
    if (!call) found.number.reset();
    if (found.number) found.step = call->program.steps()[*found.number];
    return found;
  }
}

Json json_of(const Divergence& found) {
  Json document = cli::json_of(found.step);
  document["step"] = found.number ? Json(*found.number) : Json();
  document["error"] = found.distance.error;
  document["tolerance"] = found.allowed;
  document["element"] = found.element;
  document["value"] = found.distance.actual;
  document["reference"] = found.distance.expected;
  return document;
}

void print(const Divergence& found) {
  const StepInfo& step = found.step;
  fmt::print("{} diverges: {} on {}\n  {}\n",
             found.number ? fmt::format("Step {}", *found.number) : "Work on the model's constants",
             step.capability, step.backend, step.operands);
  if (!step.labels.empty()) fmt::print("  for {}\n", fmt::join(step.labels, ", "));
  fmt::print(
      "  Its error is {:.1e}, and {:.1e} is allowed. Element [{}] is {:.9g}, where the reference "
      "has {:.9g}.\n"
      "`graft check {}` tests that backend alone.\n",
      found.distance.error, found.allowed, fmt::join(found.element, ","), found.distance.actual,
      found.distance.expected, step.backend);
}

}  // namespace

int verify(CommandLine& line) {
  const ModelOptions options(line, ModelOptions::Absent::random);
  const auto& tolerance = line.number("tolerance", 1e-4, "the relative error allowed in one step");
  line.parse();
  const Config config = line.config();
  const Runtime runtime{config};
  // A runtime of its own, so that no step is placed on it.
  const Runtime oracle{
      {.backends = {"reference"}, .threads = 1, .plugin_path = config.plugin_path}};
  const Workload workload = options.load();

  Verifier verifier(oracle.backend("reference"), tolerance);
  const std::optional<Divergence> found = first_divergence(runtime, workload);
  if (line.json()) {
    print_document({{"ok", !found},
                    {"agreed", verifier.agreed},
                    {"skipped", verifier.skipped},
                    {"largest_error", verifier.largest_error},
                    {"divergence", found ? json_of(*found) : Json()}});
  } else if (found) {
    print(*found);
  } else {
    fmt::print("All {} kernels agree with the reference, to {:.1e}.\n", verifier.agreed,
               verifier.largest_error);
    if (verifier.skipped > 0)
      fmt::print("{} more were not checked, since it lacks them.\n", verifier.skipped);
  }
  return found ? 1 : 0;
}

}  // namespace graft::cli
