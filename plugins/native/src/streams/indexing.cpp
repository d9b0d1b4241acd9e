#include "streams/indexing.hpp"

namespace graft::native {
namespace {

constexpr std::size_t kTable = 0, kIndices = 1, kPicked = 2;

Picks::Loop named(const Axis& axis) {
  return {axis.extent, axis.strides[kTable], axis.strides[kIndices], axis.strides[kPicked]};
}

/// Where a scatter adds up: in y, unless so many float32 updates may meet that they would be lost.
Layout sums_for(const Problem<Scatter>& problem) {
  // Well short of 2^24, where float32 stops counting, and enough work to repay a copy of y.
  constexpr Index kManyUpdates = 1 << 20;
  const Operand& y = problem.y;
  const bool is_long =
      problem.updates.shape[resolve_axis(problem.params.axis, y.rank())] > kManyUpdates;
  return y.is<float>() && is_long ? Layout::dense(DType::f64, y.shape, y.axis_order()) : Layout(y);
}

}  // namespace

Picking::Picking(const Operands& operands, bool scatters, const Machine& machine)
    : host_(machine.host),
      bytes_{bytes_of(operands.table.dtype), bytes_of(operands.indices.dtype),
             bytes_of(operands.picked.dtype)},
      rows_(operands.table.shape[operands.axis]),
      row_stride_(operands.table.strides[operands.axis]) {
  const auto& [table, indices, picked, along] = operands;
  routine_ = scatters ? machine.streams().scatter(table.dtype, picked.dtype, indices.dtype)
                      : machine.streams().gather(table.dtype, indices.dtype);
  for (std::size_t axis = 0; axis < picked.rank(); ++axis) {
    const Index table_stride = axis == along ? 0 : table.strides[axis];
    nest_.push_back(
        {picked.shape[axis], {table_stride, indices.strides[axis], picked.strides[axis]}});
  }
  nest_ = merged(ordered_by(nest_, kPicked));
  while (nest_.size() < 2) {
    nest_.insert(nest_.begin(), {1, {}});
  }
  choose_tasks(scatters, machine);
}

void Picking::choose_tasks(bool scatters, const Machine& machine) {
  const bool moves_rows = nest_.back().strides == Offsets{1, 0, 1};
  const double element_cycles = moves_rows ? static_cast<double>(bytes_[kTable]) / 16 : 2;
  const Index wanted = machine.task_count(element_cycles * static_cast<double>(volume(nest_)));
  // Equal runs of lines are the parts that a Map before or after gives to the same threads.
  constexpr Index kManyLines = 8;
  if (!scatters && line_count() >= kManyLines * wanted) {
    shares_lines_ = true;
    task_count_ = wanted;
    return;
  }
  for (std::size_t i = 0; i < nest_.size(); ++i) {
    const bool is_inner = i + 1 == nest_.size();
    // Tasks that shared the innermost loop too finely would write to the same cache lines.
    const Index tasks = std::min(wanted, nest_[i].extent / (is_inner ? kCacheLine : 1));
    if (tasks <= task_count_ || (scatters && nest_[i].strides[kTable] == 0)) continue;
    shared_ = i;
    task_count_ = tasks;
  }
  // Reading every index costs each task little beside its rows, which then stay whole.
  const auto owners = std::min<Index>({wanted, rows_, static_cast<Index>(host_.thread_count())});
  const bool shares_rows = !shared_ || *shared_ + 1 == nest_.size();
  if (scatters && moves_rows && shares_rows && rows_ >= kCacheLine * owners) {
    shared_.reset();
    task_count_ = owners;
  }
}

void Picking::run(std::byte* table, const std::byte* indices, std::byte* picked) const {
  host_.parallel_for(task_count_, [&](Index task, std::size_t /*slot*/) {
    run_task(task, table, indices, picked);
  });
}

void Picking::run_task(Index task, std::byte* table, const std::byte* indices,
                       std::byte* picked) const {
  std::array<Axis, kMaxRank> loops;
  std::ranges::copy(nest_, loops.begin());
  Range rows{0, rows_};
  Offsets start{};
  if (shared_) {
    Axis& loop = loops[*shared_];
    const Range part = Range{0, loop.extent}.part(task, task_count_);
    advance(start, loop, part.first);
    loop.extent = part.size();
  } else if (!shares_lines_) {
    rows = rows.part(task, task_count_);
  }
  const std::span<const Axis> outer = std::span(loops).first(nest_.size() - 2);
  const Axis& middle = loops[outer.size()];
  Picks picks{named(middle), named(loops[outer.size() + 1]), rows_, row_stride_, rows.first,
              rows.last};
  Range lines{0, volume(outer) * middle.extent};
  if (shares_lines_) lines = lines.part(task, task_count_);
  const Range planes{lines.first / middle.extent, divide_up(lines.last, middle.extent)};
  for_each_position(outer, planes, [&](Offsets at, Index /*turn*/) {
    const Index skipped = lines.first % middle.extent;
    picks.outer.extent = std::min(middle.extent - skipped, lines.size());
    lines.first += picks.outer.extent;
    advance(at, middle, skipped);
    const auto offset = [&](std::size_t i) { return (start[i] + at[i]) * bytes_[i]; };
    routine_(picks, table + offset(kTable), indices + offset(kIndices), picked + offset(kPicked));
  });
}

GatherKernel::GatherKernel(const Problem& problem, const Machine& machine)
    : picking_({problem.x, problem.indices, problem.y,
                resolve_axis(problem.params.axis, problem.y.rank())},
               false, machine) {}

ScatterKernel::ScatterKernel(const Problem& problem, const Machine& machine)
    : ScatterKernel(problem, sums_for(problem), machine) {}

ScatterKernel::ScatterKernel(const Problem& problem, const Layout& sums, const Machine& machine)
    : restaging_(problem.operands, {problem.updates, problem.indices, sums}, machine),
      picking_(
          {sums, problem.indices, problem.updates, resolve_axis(problem.params.axis, sums.rank())},
          true, machine) {
  if (problem.params.accumulate == 0) zero_ = MapKernel::zero(sums, machine);
}

void ScatterKernel::run(const Call& call) const {
  restaging_.run(call, [&](const Restaging::Addresses& at, std::byte* scratch) {
    if (zero_) run_on(*zero_, scratch, at[2]);
    picking_.run(at[2], at[1], at[0]);
  });
}

}  // namespace graft::native
