#include "elementwise/reduce.hpp"

#include "elementwise/chain.hpp"
#include "loops/workspace.hpp"

namespace graft::native {
namespace {

/// The expression in which y does not move along the reduced axes.
Expression expression_of(const Problem<Reduce>& problem, const Machine& machine) {
  std::vector<Operand> operands = problem.operands;
  for (std::size_t axis = 0; axis < problem.y.rank(); ++axis) {
    if (Reduce::reduces(problem.params, axis)) operands.back().strides[axis] = 0;
  }
  return {problem.params.prologue, operands, machine};
}

/// The first of the inputs that repeat least.
std::size_t largest_input(const std::vector<Operand>& inputs) {
  const auto distinct_elements = [](const Operand& input) {
    Index count = 1;
    for (std::size_t axis = 0; axis < input.rank(); ++axis) {
      if (input.strides[axis] != 0) count *= input.shape[axis];
    }
    return count;
  };
  return std::ranges::max_element(inputs, {}, distinct_elements) - inputs.begin();
}

bool is_sum(const Problem<Reduce>& problem) {
  return Reduction{problem.params.reduction} == Reduction::sum;
}

Tiling::Limits box_limits(const Expression& expression, const Problem<Reduce>& problem,
                          const Machine& machine) {
  const Operand& input = problem.inputs[largest_input(problem.inputs)];
  const Axes order = input.axis_order();
  Tiling::Limits limits{.elements = box_elements(expression, machine), .axes = 2};
  if (order.empty()) return limits;
  if (expression.chain != nullptr && is_sum(problem) &&
      problem.y.shape[order.back()] < input.shape[order.back()]) {
    return limits_for_chain(expression, problem.inputs.size(), largest_input(problem.inputs),
                            limits);
  }
  // Where the innermost axis is kept, each column of a box has a total, which needs room too.
  constexpr Index kMostTotals = 2048;
  if (problem.y.shape[order.back()] > 1 && problem.y.size() > kMostTotals) {
    limits.elements = std::min(limits.elements, kMostTotals);
  }
  // An input that is folded where it lies needs no room, and more rows spread the cost of their
  // totals. But threads need boxes to share, and if columns are folded, each row is a stream for
  // the prefetcher.
  constexpr Index kLeastBoxes = 16;
  const bool is_plain = expression.values[expression.outputs[0]].kind == Expression::Kind::input;
  if (is_plain && problem.inputs.size() == 1 && input.strides[order.back()] == 1) {
    const bool folds_columns = problem.y.shape[order.back()] > 1;
    const Index terms = input.size() / problem.y.size();
    const Index width = folds_columns ? limits.elements : std::min(limits.elements, terms);
    limits.rows = std::min<Index>(input.size() / kLeastBoxes / width, folds_columns ? 32 : 128);
  }
  return limits;
}

/// Whether a chain may leave a row's sums, lane by lane, in place of its values.
Outputs outputs_of(const Problem<Reduce>& problem, const Tiling& tiling) {
  const bool sums_rows =
      is_sum(problem) && tiling.stride(tiling.rank() - 1, problem.inputs.size()) == 0;
  return sums_rows ? Outputs::summed : Outputs::kept;
}

}  // namespace

ReduceKernel::ReduceKernel(const Problem& problem, const Machine& machine)
    : ReduceKernel(expression_of(problem, machine), problem, machine) {}

ReduceKernel::ReduceKernel(const Expression& expression, const Problem& problem,
                           const Machine& machine)
    : host_(machine.host),
      y_(problem.inputs.size()),
      tiling_(expression.shape, expression.streams, largest_input(problem.inputs),
              box_limits(expression, problem, machine)),
      schedule_(
          schedule(expression, tiling_, problem.operands, outputs_of(problem, tiling_), machine)),
      totals_(totals_for(Reduction{problem.params.reduction},
                         output_dtype(problem.params.prologue, 0), machine)),
      copy_(machine.copy_routine(bytes_of(problem.y.dtype))) {
  for (std::size_t axis = 0; axis < tiling_.rank(); ++axis) {
    if (tiling_.stride(axis, y_) == 0) continue;
    kept_axes_ |= 1U << axis;
    group_outputs_ *= tiling_.box_extent(axis);
  }
  group_count_ = tiling_.box_count(kept_axes_);
  group_boxes_ = tiling_.box_count(~kept_axes_);

  // Enough pieces for a large machine, each worth a task, and few totals for one thread to merge.
  constexpr Index kPieces = 64;
  constexpr Index kLeastElements = 8192;
  constexpr Index kElementsPerTotal = 128;
  const Index elements = element_count(expression.shape);
  const Index splits = std::min({group_boxes_, kPieces / group_count_, elements / kLeastElements,
                                 elements / problem.y.size() / kElementsPerTotal});
  split_count_ = static_cast<Index>(std::bit_floor<std::uint64_t>(std::max<Index>(splits, 1)));
  const double cycles = static_cast<double>(elements) * expression.cycles_per_element;
  task_count_ = std::min(machine.task_count(cycles), split_count_ * group_count_);

  WorkspaceLayout slot;
  slot.reserve(schedule_.buffer_bytes);
  totals_offset_ = slot.reserve(group_outputs_ * totals_.bytes);
  results_offset_ = slot.reserve(group_outputs_ * bytes_of(problem.y.dtype));
  slot_bytes_ = slot.size();
  const Index split_outputs = split_count_ == 1 ? 0 : split_count_ * group_count_ * group_outputs_;
  slots_offset_ = round_up(split_outputs * totals_.bytes, kCacheLine);
}

std::size_t ReduceKernel::workspace_bytes() const {
  return slots_offset_ + slots_bytes(slot_bytes_, task_count_ == 1 ? 1 : host_.thread_count());
}

void ReduceKernel::run(const Call& call) const {
  std::byte* const slots = workspace_of(call) + slots_offset_;
  host_.parallel_for(task_count_, [&](Index task, std::size_t slot) {
    run_task(call, task, slots + slot * slot_pitch(slot_bytes_));
  });
  if (split_count_ == 1) return;
  Box box;
  for (Index group = 0; group < group_count_; ++group) {
    std::byte* const totals = split_totals(call, 0, group);
    for (Index split = 1; split < split_count_; ++split) {
      totals_.merge(totals, split_totals(call, split, group), group_outputs_);
    }
    tiling_.place(box, group, kept_axes_);
    store(call, box, totals, slots + results_offset_);
  }
}

std::byte* ReduceKernel::split_totals(const Call& call, Index split, Index group) const {
  return workspace_of(call) + (split * group_count_ + group) * group_outputs_ * totals_.bytes;
}

void ReduceKernel::run_task(const Call& call, Index task, std::byte* slot) const {
  Evaluator evaluator(schedule_, tiling_, call.buffers, slot);
  const Range pieces = Range{0, split_count_ * group_count_}.part(task, task_count_);
  Box box;
  for (Index piece = pieces.first; piece < pieces.last; ++piece) {
    const Index split = piece / group_count_;
    const Index group = piece % group_count_;
    std::byte* const totals =
        split_count_ == 1 ? slot + totals_offset_ : split_totals(call, split, group);
    totals_.start(totals, group_outputs_);
    tiling_.place(box, group, kept_axes_);
    const Range boxes = Range{0, group_boxes_}.part(split, split_count_);
    for (Index index = boxes.first; index < boxes.last; ++index) {
      tiling_.place(box, index, ~kept_axes_);
      fold(box, evaluator.evaluate(box), totals);
    }
    if (split_count_ == 1) store(call, box, totals, slot + results_offset_);
  }
}

void ReduceKernel::fold(const Box& box, const void* values, std::byte* totals) const {
  const std::size_t inner = tiling_.rank() - 1;
  // Only argmin and argmax use this, and they reduce one axis.
  Index position = 0;
  for (std::size_t axis = 0; axis <= inner; ++axis) {
    if (!keeps(axis)) position += box.origin[axis];
  }
  const Index rows = box.extent[inner - 1];
  const Index width = schedule_.chain.sum_lanes > 0 ? schedule_.chain.sum_lanes : box.extent[inner];
  const bool is_input = schedule_.result < y_ && rows > 1;
  const Index pitch = is_input ? tiling_.stride(inner - 1, schedule_.result) : width;
  const FoldRoutine routine = keeps(inner) ? totals_.fold.each_column : totals_.fold.each_row;
  if (keeps(inner - 1) != keeps(inner)) {
    routine(totals, {values, rows, width, pitch, position});
  } else if (pitch == width) {
    routine(totals, {values, 1, rows * width, 0, position});
  } else {
    const Index bytes = schedule_.operand_bytes[schedule_.result];
    for (Index row = 0; row < rows; ++row) {
      routine(totals + (keeps(inner) ? row * width * totals_.bytes : 0),
              {static_cast<const std::byte*>(values) + row * pitch * bytes, 1, width, 0, position});
    }
  }
}

void ReduceKernel::store(const Call& call, const Box& box, const std::byte* totals,
                         std::byte* results) const {
  const std::size_t inner = tiling_.rank() - 1;
  const Index rows = keeps(inner - 1) ? box.extent[inner - 1] : 1;
  const Index width = keeps(inner) ? box.extent[inner] : 1;
  totals_.finish(results, totals, rows * width);
  const PlaneCopy copy{
      rows, width, {tiling_.stride(inner - 1, y_), tiling_.stride(inner, y_)}, {width, 1}};
  copy_(copy, call.data<std::byte>(y_) + tiling_.offset(box, y_) * schedule_.operand_bytes[y_],
        results);
}

}  // namespace graft::native
