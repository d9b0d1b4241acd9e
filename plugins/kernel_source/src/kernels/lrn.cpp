// An item takes each element. With s = bias + alpha / size * sum(x^2), the gradient is
// dy * s^-beta - 2 * alpha * beta / size * x * sum(dy * x * s^-beta / s), where the last sum is
// over the channels whose windows hold this one. Its terms go through the workspace.
#include <graft/kernel_source/generate.hpp>

#include "language/arithmetic.hpp"
#include "language/writer.hpp"

namespace graft::kernel_source {
namespace {

constexpr std::string_view kFindBase = R"(
#define FOR_EACH_NEIGHBOUR(i, below, above) \
  for (Index i = -lesser(below, at.channel); i <= lesser(above, channels - 1 - at.channel); ++i)
  Real squares = 0;
  FOR_EACH_NEIGHBOUR(i, before, after) {
    const Real neighbour = WIDEN(x[at.x + i * x_step]);
    squares += neighbour * neighbour;
  }
  const Real base = bias + scale * squares;
  const Real factor = pow(base, -beta);
  const Real own = WIDEN(x[at.x]);
)";

constexpr std::string_view kForward = R"(
  result[at.result] = NARROW(own * factor);
)";

constexpr std::string_view kTerms = R"(
  result[at.result] = WIDEN(dy[at.dy]) * DIVIDE(own * factor, base);
)";

constexpr std::string_view kGradient = R"(
  Real sum = 0;
  FOR_EACH_NEIGHBOUR(i, after, before) sum += terms[at.terms + i * terms_step];
  result[at.result] = NARROW(WIDEN(dy[at.dy]) * factor - 2 * scale * beta * own * sum);
)";

void launch(Planner& planner, const Lrn::Params& params, const std::map<std::string, View>& inputs,
            const View& result, std::string_view ending) {
  const DType dtype = inputs.at("x").dtype;
  const DType real = arithmetic_dtype(dtype);
  KernelWriter writer(planner, "lrn");
  Streams streams{{"result", result.strides}, {"channel", Dims::filled(result.rank(), 0)}};
  streams["channel"][1] = 1;
  for (const auto& [name, view] : inputs) {
    writer.reads(name, view);
    streams[name] = view.strides;
  }
  const Space space = Space::of(result.shape, streams);
  writer.writes("result", result);
  writer.computes_on(dtype);
  writer.line(space.axes[1], {"x", "terms"});
  writer.number("channels", result.shape[1]);
  writer.number("before", (params.size - 1) / 2);
  writer.number("after", params.size / 2);
  writer.constant("scale", real, {.real = params.alpha / static_cast<double>(params.size)});
  writer.constant("beta", real, {.real = params.beta});
  writer.constant("bias", real, {.real = params.bias});
  writer.launch_each(space.arranged_for("result"), names_of(streams),
                     std::string(kFindBase).append(ending));
}

}  // namespace

Plan generate(const Problem<Lrn>& problem, const Target& target) {
  Planner planner{target};
  const std::vector<View> views = views_of(problem.operands);
  launch(planner, problem.params, {{"x", views[0]}}, views[1], kForward);
  return planner.plan;
}

Plan generate(const Problem<LrnGradient>& problem, const Target& target) {
  Planner planner{target};
  const std::vector<View> views = views_of(problem.operands);
  const View terms = planner.scratch_like(problem.dx, arithmetic_dtype(problem.dx.dtype));
  launch(planner, problem.params, {{"x", views[0]}, {"dy", views[1]}}, terms, kTerms);
  launch(planner, problem.params, {{"x", views[0]}, {"dy", views[1]}, {"terms", terms}}, views[2],
         kGradient);
  return planner.plan;
}

}  // namespace graft::kernel_source
