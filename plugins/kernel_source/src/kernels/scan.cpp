// A team scans a row a stretch at a time. A long row takes three steps: the total of each part, the
// scan of those totals, and the scan of each part from the total before it.
#include <graft/kernel_source/generate.hpp>

#include "language/team.hpp"

namespace graft::kernel_source {
namespace {

constexpr std::string_view kScan = R"(
  const Row at = AT(Row, has_row ? row : 0);
  const bool resumes = has_row && part > 0 && !only_totals;
  Value carry = resumes ? totals[(part - 1) * part_step + row] : identity;
  Index start = first;
  do {
    const Index i = start + member;
    Value value = i < end ? x[at.x + i * x_step] : identity;
    int span = 1;
    do {
      BARRIER;
      partials[LOCAL_ID] = value;
      BARRIER;
      if (member >= span) value = combine_values(partials[PEER(-span)], value);
      span *= 2;
    } while (span < team_size);
    value = combine_values(carry, value);
    if (i < end && !only_totals) y[at.y + i * y_step] = value;
    BARRIER;
    partials[LOCAL_ID] = value;
    BARRIER;
    carry = partials[PEER(team_size - 1 - member)];
    start += team_size;
  } while (start < part_end);
  if (only_totals && has_row && member == 0) totals[part * part_step + row] = carry;
)";

void plan_scan(Planner& planner, Reduction reduction, const View& x, const View& y,
               std::size_t axis) {
  Space rows = Space::of(x.shape, {{"x", x.strides}, {"y", y.strides}});
  const Axis along = rows.extract(axis);
  rows = rows.arranged_for("x");
  const Teams teams = Teams(planner.target, rows, {{along}}, "x").cut_long_rows();
  const auto launch = [&](const View& totals, bool only_totals) {
    KernelWriter writer(planner, "scan");
    write_reduction(writer, reduction, x.dtype);
    writer.declare("typedef Value Total;\n");
    writer.reads("x", x);
    writer.writes("y", y);
    writer.writes("totals", totals);
    writer.number("only_totals", only_totals ? 1 : 0);
    writer.walk("Row", rows, {"x", "y"});
    writer.line(along, {"x", "y"});
    teams.launch(writer, kScan);
  };
  if (teams.parts() == 1) {
    // The totals go untouched, so any buffer can stand for them.
    launch(y, false);
    return;
  }
  const View totals = planner.scratch(x.dtype, {teams.parts(), rows.size()}, {0, 1});
  launch(totals, true);
  plan_scan(planner, reduction, totals, totals, 0);
  launch(totals, false);
}

}  // namespace

Plan generate(const Problem<Scan>& problem, const Target& target) {
  Planner planner{target};
  const std::vector<View> views = views_of(problem.operands);
  plan_scan(planner, static_cast<Reduction>(problem.params.reduction), views[0], views[1],
            resolve_axis(problem.params.axis, problem.x.rank()));
  return planner.plan;
}

}  // namespace graft::kernel_source
