#include "elementwise/softmax.hpp"

#include <cmath>
#include <tuple>

namespace graft::native {
namespace {

/// The loops over all axes but the softmax's, with strides in the result and the first two
/// operands.
Nest other_axes(const SoftmaxProblem& problem) {
  const Operand& result = problem.operands.back();
  Nest nest;
  for (std::size_t axis = 0; axis < result.rank(); ++axis) {
    if (axis == problem.axis) continue;
    nest.push_back({result.shape[axis],
                    {result.strides[axis], problem.operands[0].strides[axis],
                     problem.operands[1].strides[axis]}});
  }
  return merged(ordered_by(nest, 0));
}

// Roughly what a vector takes, most of it for the exponential.
constexpr Index kVectorCycles = 12;

}  // namespace

bool SoftmaxByRows::suits(const SoftmaxProblem& problem) {
  // A language model's vocabulary. A longer row leaves the second cache, and is worth sharing.
  constexpr Index kLongestRow = 1 << 17;
  return std::ranges::all_of(problem.operands, [&](const Operand& operand) {
    return operand.strides[problem.axis] == 1 && operand.shape[problem.axis] <= kLongestRow;
  });
}

SoftmaxByRows::SoftmaxByRows(const SoftmaxProblem& problem, const Machine& machine)
    : host_(machine.host), result_(problem.operands.size() - 1), rows_(other_axes(problem)) {
  const Operand& result = problem.operands[result_];
  const FloatRoutines& floats = machine.floats(result.dtype);
  if (problem.gradient) {
    routine_ = problem.logarithm ? floats.row_loops->log_softmax_gradient
                                 : floats.row_loops->softmax_gradient;
  } else {
    routine_ = problem.logarithm ? floats.row_loops->log_softmax : floats.row_loops->softmax;
  }
  length_ = result.shape[problem.axis];
  bytes_ = floats.bytes;
  // A row waits for two folds of its lanes.
  const Index row_cycles = 60 + kVectorCycles * divide_up(length_, floats.lanes);
  const double cycles = static_cast<double>(volume(rows_)) * static_cast<double>(row_cycles);
  task_count_ = std::min(machine.task_count(cycles), volume(rows_));
}

void SoftmaxByRows::run(const plugin::Call& call) const {
  host_.parallel_for(task_count_, [&](Index task, std::size_t /*slot*/) {
    const Range rows = Range{0, volume(rows_)}.part(task, task_count_);
    for_each_position(rows_, rows, [&](const Offsets& at, Index /*turn*/) {
      routine_(call.data<std::byte>(result_) + at[0] * bytes_,
               call.data<std::byte>(0) + at[1] * bytes_, call.data<std::byte>(1) + at[2] * bytes_,
               length_);
    });
  });
}

bool SoftmaxByColumns::suits(const SoftmaxProblem& problem) {
  const Nest nest = other_axes(problem);
  return !problem.gradient && !nest.empty() && nest.back().strides == Offsets{1, 1, 1} &&
         nest.back().extent >= kMaxLanes;
}

SoftmaxByColumns::SoftmaxByColumns(const SoftmaxProblem& problem, const Machine& machine)
    : host_(machine.host), planes_(other_axes(problem)) {
  const Operand& x = problem.operands[0];
  const FloatRoutines& floats = machine.floats(x.dtype);
  routines_ =
      problem.logarithm ? floats.row_loops->log_softmax_columns : floats.row_loops->softmax_columns;
  bytes_ = floats.bytes;
  columns_ = {x.shape[problem.axis], planes_.back().extent, x.strides[problem.axis],
              problem.operands[1].strides[problem.axis]};
  planes_.pop_back();

  // Panels are wide, since threads that write to one page keep prefetching each other's lines. They
  // are whole vectors on every target, and the last one takes the rest too.
  panel_count_ = divide_up(columns_.width / kMaxLanes, kSoftmaxColumns / kMaxLanes - 1);
  // Enough pieces for a large machine. But each block reads all others' notes, which should be
  // little beside its own rows.
  constexpr Index kPieces = 64;
  constexpr double kRowsForEachNote = 16;
  const auto affordable =
      static_cast<Index>(std::sqrt(static_cast<double>(columns_.length) / kRowsForEachNote));
  const Index blocks = std::min(kPieces / piece_count(), affordable);
  columns_.block_count =
      static_cast<Index>(std::bit_floor<std::uint64_t>(std::max<Index>(blocks, 1)));
  const Index cycles = kVectorCycles * (x.size() / floats.lanes);
  task_count_ = std::min(machine.task_count(static_cast<double>(cycles)), piece_count());
}

std::size_t SoftmaxByColumns::workspace_bytes() const {
  return sizeof(ColumnNotes) * (columns_.block_count > 1 ? piece_count() : task_count_);
}

void SoftmaxByColumns::run(const plugin::Call& call) const {
  if (columns_.block_count == 1) {
    run_pieces(call, {routines_.begin, routines_.finish});
  } else {
    run_pieces(call, {routines_.begin});
    run_pieces(call, {routines_.finish});
  }
}

void SoftmaxByColumns::run_pieces(const plugin::Call& call,
                                  std::initializer_list<ColumnsRoutine> routines) const {
  const Index blocks = columns_.block_count;
  host_.parallel_for(task_count_, [&](Index task, std::size_t /*slot*/) {
    const Range pieces = Range{0, piece_count()}.part(task, task_count_);
    for (Index piece = pieces.first; piece < pieces.last; ++piece) {
      const Index plane = piece / (blocks * panel_count_);
      const Index block = piece / panel_count_ % blocks;
      const Index panel = piece % panel_count_;
      const Range rows = Range{0, columns_.length}.part(block, blocks);
      const Range units = Range{0, columns_.width / kMaxLanes}.part(panel, panel_count_);
      const Index first = units.first * kMaxLanes;
      Columns columns = columns_;
      columns.length = rows.size();
      columns.width = panel + 1 < panel_count_ ? units.size() * kMaxLanes : columns_.width - first;
      columns.notes = plugin::address_of<ColumnNotes>(call.workspace) +
                      (blocks > 1 ? (plane * panel_count_ + panel) * blocks : task);
      columns.block = block;
      for_each_position(planes_, {plane, plane + 1}, [&](const Offsets& at, Index /*turn*/) {
        const Index y = at[0] + rows.first * columns.y_pitch + first;
        const Index x = at[1] + rows.first * columns.x_pitch + first;
        for (const ColumnsRoutine routine : routines) {
          routine(columns, call.data<std::byte>(1) + y * bytes_,
                  call.data<std::byte>(0) + x * bytes_);
        }
      });
    }
  });
}

namespace {

/// The program that gives `formula(inputs...)`.
template <std::size_t kInputs, class Formula>
MapProgram program_of(DType dtype, const Formula& formula) {
  MapBuilder builder;
  const auto next_input = [&](std::size_t /*position*/) { return builder.input(dtype); };
  [&]<std::size_t... I>(std::index_sequence<I...>) {
    builder.output(std::apply(formula, std::array{next_input(I)...}));
  }(std::make_index_sequence<kInputs>());
  return builder.program();
}

Problem<Reduce> along(std::size_t axis, Reduction reduction, const MapProgram& prologue,
                      const std::vector<Operand>& operands) {
  return {Reduce::over(reduction, {static_cast<Index>(axis)}, prologue), operands};
}

}  // namespace

SoftmaxByPasses::SoftmaxByPasses(const SoftmaxProblem& problem, const Machine& machine) {
  const Operand& first = problem.operands[0];
  Shape shape = first.shape;
  shape[problem.axis] = 1;
  statistic_ = Layout::dense(first.dtype, shape, first.axis_order());
  spread_ = {first.dtype, first.shape, statistic_.strides};
  spread_.strides[problem.axis] = 0;
  statistic_bytes_ = round_up(statistic_.size() * bytes_of(first.dtype), kCacheLine);
  problem.gradient ? plan_gradient(problem, machine) : plan_forward(problem, machine);
}

void SoftmaxByPasses::plan_forward(const SoftmaxProblem& problem, const Machine& machine) {
  const Operand& input = problem.operands[0];
  const DType dtype = input.dtype;
  most_.emplace(along(problem.axis, Reduction::max, identity_program(dtype), {input, statistic_}),
                machine);
  const auto power = [](MapValue x, MapValue most) { return exp(x - most); };
  sum_.emplace(along(problem.axis, Reduction::sum, program_of<2>(dtype, power),
                     {input, spread_, statistic_}),
               machine);
  if (problem.logarithm) {
    std::vector<Operand> in_place{statistic_, statistic_};
    in_place[1].aliases = 1;
    const MapProgram program = program_of<1>(dtype, [](MapValue sum) { return log(sum); });
    logarithm_.emplace(Problem<Map>(program, in_place), machine);
  }
  const auto result = [&](MapValue x, MapValue most, MapValue norm) {
    return problem.logarithm ? (x - most) - norm : power(x, most) / norm;
  };
  const std::vector<Operand> operands{input, spread_, spread_, problem.operands[1]};
  apply_.emplace(Problem<Map>(program_of<3>(dtype, result), operands), machine);
}

void SoftmaxByPasses::plan_gradient(const SoftmaxProblem& problem, const Machine& machine) {
  const DType dtype = statistic_.dtype;
  const auto term = [&](MapValue y, MapValue dy) { return problem.logarithm ? dy : dy * y; };
  std::vector<Operand> operands{problem.operands[0], problem.operands[1], statistic_};
  sum_.emplace(along(problem.axis, Reduction::sum, program_of<2>(dtype, term), operands), machine);
  const auto result = [&](MapValue y, MapValue dy, MapValue sum) {
    return problem.logarithm ? dy - exp(y) * sum : y * (dy - sum);
  };
  operands.back() = spread_;
  operands.push_back(problem.operands[2]);
  apply_.emplace(Problem<Map>(program_of<3>(dtype, result), operands), machine);
}

std::size_t SoftmaxByPasses::workspace_bytes() const {
  return 2 * statistic_bytes_ +
         std::max({most_ ? most_->workspace_bytes() : 0, sum_->workspace_bytes(),
                   logarithm_ ? logarithm_->workspace_bytes() : 0, apply_->workspace_bytes()});
}

void SoftmaxByPasses::run(const plugin::Call& call) const {
  std::byte* const most = workspace_of(call);
  std::byte* const sum = most + statistic_bytes_;
  std::byte* const rest = sum + statistic_bytes_;
  auto* const first = call.data<std::byte>(0);
  // The statistic that the forward pass starts with takes the place of a gradient's dy.
  std::byte* const second = most_ ? most : call.data<std::byte>(1);
  if (most_) run_on(*most_, rest, first, most);
  run_on(*sum_, rest, first, second, sum);
  if (logarithm_) run_on(*logarithm_, rest, sum, sum);
  run_on(*apply_, rest, first, second, sum, call.data<std::byte>(most_ ? 1 : 2));
}

}  // namespace graft::native
