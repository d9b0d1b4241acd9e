// A team takes each row. A member writes only elements that it alone has read, so in place is safe.
#include <graft/kernel_source/generate.hpp>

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
  const Axis along = rows.extract(resolve_axis(problem.params.axis, views[0].rank()));
  rows = rows.arranged_for(lead);
  writer.walk("Row", rows, names_of(streams));
  writer.line(along, names_of(streams));
  writer.computes_on(views[0].dtype);
  writer.define("LOGARITHMIC", logarithmic ? "true" : "false");
  writer.declare(kDeclarations);
  Teams(target, rows, {{along}}, lead).launch(writer, body);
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
