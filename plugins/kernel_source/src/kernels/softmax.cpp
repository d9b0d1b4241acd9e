// A team takes each row. A member writes only elements that it alone has read, so in place is safe.
// A row that is too long for one team takes reductions and then a Map, which share it among many.
#include <graft/kernel_source/generate.hpp>

#include "kernels/fold.hpp"
#include "kernels/map.hpp"
#include "language/arithmetic.hpp"
#include "language/team.hpp"

namespace graft::kernel_source {
namespace {

constexpr std::string_view kDeclarations = R"(
typedef Real Total;
#define READ(name) WIDEN(name[at.name + i * name##_step])
#define WRITE(name, value) name[at.name + i * name##_step] = NARROW(value)
#define ADD(a, b) ((a) + (b))
)";

// fmax drops a NaN, which reaches the whole row through the sum.
constexpr std::string_view kForward = R"(
  const Row at = AT(Row, has_row ? row : 0);
  Real largest = -f32_of_bits(0x7f800000);
  FOR_EACH_TERM(i) largest = fmax(largest, READ(x));
  ACROSS_TEAM(largest, fmax)
  Real sum = 0;
  FOR_EACH_TERM(i) sum += exp(READ(x) - largest);
  ACROSS_TEAM(sum, ADD)
  const Real log_sum = log(sum);
  FOR_EACH_TERM(i) {
    const Real shifted = READ(x) - largest;
    WRITE(y, LOGARITHMIC ? shifted - log_sum : DIVIDE(exp(shifted), sum));
  }
)";

constexpr std::string_view kGradient = R"(
  const Row at = AT(Row, has_row ? row : 0);
  Real sum = 0;
  FOR_EACH_TERM(i) sum += LOGARITHMIC ? READ(dy) : READ(dy) * READ(y);
  ACROSS_TEAM(sum, ADD)
  FOR_EACH_TERM(i) {
    WRITE(dx, LOGARITHMIC ? READ(dy) - exp(READ(y)) * sum : READ(y) * (READ(dy) - sum));
  }
)";

/// Formulas over whole operands, in the dtype of their arithmetic.
class Passes {
 public:
  using Values = std::vector<MapValue>;
  using Formula = std::function<MapValue(const Values&)>;

  /// The last view is the result.
  Passes(Planner& planner, const std::vector<View>& views, std::size_t axis)
      : planner_(planner),
        inputs_(views.begin(), views.end() - 1),
        result_(views.back()),
        axis_(axis) {}

  /// Each row's total is one more value for later formulas.
  void reduce(Reduction reduction, const Formula& formula) {
    const DType real = arithmetic_dtype(result_.dtype);
    Shape rows = result_.shape;
    rows[axis_] = 1;
    View totals = planner_.scratch(real, rows, result_.axis_order());
    plan_reduce(planner_, reduction, expression_of(formula, real), totals);
    totals.shape = result_.shape;
    totals.strides[axis_] = 0;
    inputs_.push_back(totals);
  }

  void finish(const Formula& formula) {
    plan_map(planner_, expression_of(formula, result_.dtype), {result_});
  }

 private:
  Expression expression_of(const Formula& formula, DType dtype) const {
    MapBuilder builder;
    Values values;
    for (const View& input : inputs_) {
      values.push_back(widened_input(builder, input.dtype));
    }
    builder.output(builder.cast(formula(values), dtype));
    return {builder.program(), inputs_};
  }

  Planner& planner_;
  std::vector<View> inputs_;
  View result_;
  std::size_t axis_;
};

/// The values are x, and then the row's largest and its sum.
void forward_in_passes(Passes& passes, bool logarithmic) {
  passes.reduce(Reduction::max, [](const Passes::Values& v) { return v[0]; });
  passes.reduce(Reduction::sum, [](const Passes::Values& v) { return exp(v[0] - v[1]); });
  passes.finish([&](const Passes::Values& v) {
    const MapValue shifted = v[0] - v[1];
    return logarithmic ? shifted - log(v[2]) : exp(shifted) / v[2];
  });
}

/// The values are y and dy, and then the row's sum.
void gradient_in_passes(Passes& passes, bool logarithmic) {
  passes.reduce(Reduction::sum,
                [&](const Passes::Values& v) { return logarithmic ? v[1] : v[1] * v[0]; });
  passes.finish([&](const Passes::Values& v) {
    return logarithmic ? v[1] - exp(v[0]) * v[2] : v[0] * (v[1] - v[2]);
  });
}

template <class C>
Plan along_rows(const Problem<C>& problem, const Target& target, std::string_view body,
                bool logarithmic) {
  const std::vector<View> views = views_of(problem.operands);
  Planner planner{target};
  KernelWriter writer(planner, std::string(capability_name(C::id)));
  Streams streams;
  for (std::size_t i = 0; i < views.size(); ++i) {
    const std::string name(C::roles[i].name);
    streams[name] = views[i].strides;
    if (problem.operands[i].is_written()) {
      writer.writes(name, views[i]);
    } else {
      writer.reads(name, views[i]);
    }
  }
  const std::string lead(C::roles[0].name);
  Space rows = Space::of(views[0].shape, streams);
  const std::size_t axis = resolve_axis(problem.params.axis, views[0].rank());
  const Axis along = rows.extract(axis);
  rows = rows.arranged_for(lead);
  const Teams teams = Teams(target, rows, {{along}}, lead).cut_long_rows();
  if (teams.parts() > 1) {
    Passes passes(planner, views, axis);
    (body == kForward ? forward_in_passes : gradient_in_passes)(passes, logarithmic);
    return planner.plan;
  }
  writer.walk("Row", rows, names_of(streams));
  writer.line(along, names_of(streams));
  writer.computes_on(views[0].dtype);
  writer.define("LOGARITHMIC", logarithmic ? "true" : "false");
  writer.declare(kDeclarations);
  teams.launch(writer, body);
  return planner.plan;
}

}  // namespace

Plan generate(const Problem<Softmax>& problem, const Target& target) {
  return along_rows(problem, target, kForward, false);
}

Plan generate(const Problem<LogSoftmax>& problem, const Target& target) {
  return along_rows(problem, target, kForward, true);
}

Plan generate(const Problem<SoftmaxGradient>& problem, const Target& target) {
  return along_rows(problem, target, kGradient, false);
}

Plan generate(const Problem<LogSoftmaxGradient>& problem, const Target& target) {
  return along_rows(problem, target, kGradient, true);
}

}  // namespace graft::kernel_source
