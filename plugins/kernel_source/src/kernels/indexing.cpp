#include <algorithm>
#include <graft/kernel_source/generate.hpp>

#include "kernels/fold.hpp"
#include "kernels/map.hpp"
#include "language/team.hpp"

namespace graft::kernel_source {
namespace {

// A line of a scatter is shared among at most a warp, whose items read each index together.
constexpr std::int64_t kMostOwners = 32;
// Sharing lines repeats work, and is worth it only until there are this many items.
constexpr std::int64_t kEnoughItems = 4096;
// A long axis is cut into parts of at least this many updates, each with a copy of y to itself.
constexpr std::int64_t kLeastUpdates = 256;
// Parts are added until there are enough items to fill a GPU, or the copies have this many
// elements.
constexpr std::int64_t kPlentyOfItems = 1 << 16;
constexpr std::int64_t kMostCopied = 1 << 24;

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
  for (Index i = at.first; i < lesser(length, at.first + part_length); ++i) {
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

std::int64_t parts_of(const Problem<Scatter>& problem, std::size_t axis) {
  // The parts take an axis of their own.
  if (problem.y.rank() == kMaxRank) return 1;
  const std::int64_t length = problem.updates.shape[axis];
  const std::int64_t lines = problem.updates.size() / length;
  return std::max<std::int64_t>(1, std::min({length / kLeastUpdates, kPlentyOfItems / lines,
                                             kMostCopied / problem.y.size()}));
}

/// Adds each part's updates to its own copy of y, which lies right after that of the part before.
void plan_additions(Planner& planner, const View& updates, const View& indices, const View& y,
                    std::size_t axis, std::int64_t parts) {
  const std::int64_t part_length = divided_up(updates.shape[axis], parts);
  const bool compensates = y.is<float>() && part_length > kManyUpdates;
  View lost = y;
  if (compensates) {
    const View all = planner.scratch(y.dtype, parts * y.size());
    plan_zeros(planner, all);
    lost = {Layout::dense(y.dtype, y.shape), all.location};
  }
  const Axis table{y.shape[axis], {{"y", y.strides[axis]}, {"lost", lost.strides[axis]}}};
  Space lines = Space::of(updates.shape, {{"updates", updates.strides},
                                          {"indices", indices.strides},
                                          {"y", y.strides},
                                          {"lost", lost.strides}});
  const Axis along = lines.extract(axis);
  lines.axes.push_back({parts, {{"first", part_length}, {"y", y.size()}, {"lost", y.size()}}});
  const auto wanted = std::min({divided_up(kEnoughItems, lines.size()), table.extent, kMostOwners});
  const auto owners = static_cast<std::int64_t>(std::bit_floor(static_cast<std::size_t>(wanted)));
  lines.axes.push_back({owners, {{"owner", 1}}});

  KernelWriter writer(planner, "scatter");
  write_reduction(writer, Reduction::sum, y.dtype);
  writer.reads("updates", updates);
  writer.reads("indices", indices);
  writer.writes("y", y);
  if (compensates) writer.writes("lost", lost);
  writer.define("ADD_TO_TARGET(update)", compensates ? kAddWithoutLoss : kAdd);
  writer.number("slots", table.extent);
  writer.number("length", along.extent);
  writer.number("part_length", part_length);
  writer.number("owner_mask", owners - 1);
  writer.line(along, {"updates", "indices"});
  writer.line(table, {"y", "lost"});
  writer.declare(kFindSlot);
  writer.launch_each(lines.arranged_for("y"), {"updates", "indices", "y", "lost", "first", "owner"},
                     kScatter);
}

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
  const View& y = views[2];
  const std::int64_t parts = parts_of(problem, axis);
  const bool accumulates = problem.params.accumulate != 0;
  Planner planner{target};
  if (parts == 1) {
    if (!accumulates) plan_zeros(planner, y);
    plan_additions(planner, views[0], views[1], y, axis, 1);
    return planner.plan;
  }
  const View copies = planner.scratch(y.dtype, parts * y.size());
  const View first{Layout::dense(y.dtype, y.shape, y.axis_order()), copies.location};
  plan_zeros(planner, copies);
  if (accumulates) plan_map(planner, {identity_program(y.dtype), {y}}, {first});
  plan_additions(planner, views[0], views[1], first, axis, parts);
  plan_sum_of_parts(planner, first, parts, y);
  return planner.plan;
}

}  // namespace graft::kernel_source
