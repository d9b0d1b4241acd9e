#include <algorithm>
#include <graft/kernel_source/generate.hpp>

#include "kernels/map.hpp"
#include "language/team.hpp"

namespace graft::kernel_source {
namespace {

// A line of a scatter is shared among at most a warp, whose items read each index together.
constexpr std::int64_t kMostOwners = 32;
// Sharing lines repeats work, and is worth it only until there are this many items.
constexpr std::int64_t kEnoughItems = 4096;

constexpr std::string_view kFindSlot = R"(
DEVICE Index slot_of(i64 index, Index slots) {
  const i64 slot = index < 0 ? index + slots : index;
  return slot >= 0 && slot < slots ? (Index)slot : -1;
}
)";

constexpr std::string_view kGather = R"(
  const Index slot = slot_of(indices[at.indices], slots);
  y[at.y] = slot < 0 ? 0 : x[at.x + slot * x_step];
)";

// Each element of y has one owner, which adds its updates in order: no atomics, and no race.
constexpr std::string_view kScatter = R"(
  for (Index i = 0; i < length; ++i) {
    const Index slot = slot_of(indices[at.indices + i * indices_step], slots);
    if (slot < 0 || (slot & owner_mask) != at.owner) continue;
    const Index target = at.y + slot * y_step;
    ADD_TO_TARGET(updates[at.updates + i * updates_step]);
  }
)";

constexpr std::string_view kAdd = "y[target] = combine_values(y[target], update)";

// Kahan's sum: what each rounding loses goes into the next update.
constexpr std::string_view kAddWithoutLoss = R"({
  const Index beside = at.lost + slot * lost_step;
  const f32 term = update + lost[beside];
  const f32 sum = y[target] + term;
  lost[beside] = sum - sum == 0 ? term - (sum - y[target]) : 0;
  y[target] = sum;
})";

// Well short of 2^24, where a plain float32 sum stops counting.
constexpr std::int64_t kManyUpdates = 1 << 20;

}  // namespace

Plan generate(const Problem<Gather>& problem, const Target& target) {
  const std::vector<View> views = views_of(problem.operands);
  const std::size_t axis = resolve_axis(problem.params.axis, problem.x.rank());
  Strides across = problem.x.strides;
  const Axis table{problem.x.shape[axis], {{"x", std::exchange(across[axis], 0)}}};
  const Streams streams{
      {"x", across}, {"indices", problem.indices.strides}, {"y", problem.y.strides}};

  Planner planner{target};
  KernelWriter writer(planner, "gather");
  writer.reads("x", views[0]);
  writer.reads("indices", views[1]);
  writer.writes("y", views[2]);
  writer.number("slots", table.extent);
  writer.line(table, {"x"});
  writer.declare(kFindSlot);
  writer.launch_each(Space::of(problem.y.shape, streams).arranged_for("y"), names_of(streams),
                     kGather);
  return planner.plan;
}

Plan generate(const Problem<Scatter>& problem, const Target& target) {
  const std::vector<View> views = views_of(problem.operands);
  const std::size_t axis = resolve_axis(problem.params.axis, problem.y.rank());
  const bool compensates = problem.y.is<float>() && problem.updates.shape[axis] > kManyUpdates;
  Planner planner{target};
  const View lost = compensates ? planner.scratch_like(problem.y, DType::f32) : views[2];
  const Axis table{problem.y.shape[axis],
                   {{"y", problem.y.strides[axis]}, {"lost", lost.strides[axis]}}};
  Space lines = Space::of(problem.updates.shape, {{"updates", problem.updates.strides},
                                                  {"indices", problem.indices.strides},
                                                  {"y", problem.y.strides},
                                                  {"lost", lost.strides}});
  const Axis along = lines.extract(axis);
  const auto wanted = std::min({divided_up(kEnoughItems, lines.size()), table.extent, kMostOwners});
  const auto owners = static_cast<std::int64_t>(std::bit_floor(static_cast<std::size_t>(wanted)));
  lines.axes.push_back({owners, {{"owner", 1}}});

  if (problem.params.accumulate == 0) plan_zeros(planner, views[2]);
  if (compensates) plan_zeros(planner, lost);
  KernelWriter writer(planner, "scatter");
  write_reduction(writer, Reduction::sum, problem.y.dtype);
  writer.reads("updates", views[0]);
  writer.reads("indices", views[1]);
  writer.writes("y", views[2]);
  if (compensates) writer.writes("lost", lost);
  writer.define("ADD_TO_TARGET(update)", compensates ? kAddWithoutLoss : kAdd);
  writer.number("slots", table.extent);
  writer.number("length", along.extent);
  writer.number("owner_mask", owners - 1);
  writer.line(along, {"updates", "indices"});
  writer.line(table, {"y", "lost"});
  writer.declare(kFindSlot);
  writer.launch_each(lines.arranged_for("y"), {"updates", "indices", "y", "lost", "owner"},
                     kScatter);
  return planner.plan;
}

}  // namespace graft::kernel_source
