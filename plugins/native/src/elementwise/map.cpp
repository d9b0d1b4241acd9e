#include "elementwise/map.hpp"

#include "elementwise/chain.hpp"
#include "elementwise/evaluator.hpp"

namespace graft::native {
namespace {

MapKernel::Boxes boxes_for(const Expression& expression, const Problem<Map>& problem,
                           const Machine& machine) {
  const std::size_t leader = problem.inputs.size();
  const Tiling::Limits limits = limits_for_chain(expression, problem.operands.size(), leader,
                                                 {box_elements(expression, machine), kMaxRank});
  return {leader, limits.elements, limits.axes};
}

/// A vector that is too short for threads to share a plain pass over it is likely to be read by one
/// thread, which must first take the others' parts out of their caches. Matrices and images mostly
/// come from products and go to them, which share far smaller ones.
Index tasks_for(const Expression& expression, const Machine& machine) {
  // Sharing saves at most half the cycles. A byte's trip there and back takes 0.04 between cores
  // with a common cache and 0.27 between others, and a process seldom chooses its cores.
  constexpr double kHandoverCyclesPerByte = 0.3;
  constexpr double kPlainVectorCycles = 1.5;
  const auto elements = static_cast<double>(element_count(expression.shape));
  const FloatRoutines& floats = machine.floats(DType::f32);
  const bool is_vector = std::ranges::count(expression.shape, element_count(expression.shape)) == 1;
  double handover = 0;
  for (const std::size_t output : expression.outputs) {
    const double bytes = elements * static_cast<double>(expression.values[output].bytes);
    const double vectors = bytes / static_cast<double>(floats.lanes * floats.bytes);
    if (is_vector && machine.task_count(vectors * kPlainVectorCycles) == 1)
      handover += bytes * kHandoverCyclesPerByte;
  }
  return machine.task_count(elements * expression.cycles_per_element - handover);
}

}  // namespace

MapKernel::MapKernel(const Problem& problem, const Machine& machine)
    : MapKernel(Expression(problem.params, problem.operands, machine), problem, machine) {}

MapKernel::MapKernel(const Expression& expression, const Problem& problem, const Machine& machine)
    : MapKernel(expression, problem.operands, boxes_for(expression, problem, machine), machine) {}

MapKernel::MapKernel(const Expression& expression, std::span<const Operand> operands, Boxes boxes,
                     const Machine& machine)
    : host_(machine.host),
      tiling_(expression.shape, expression.streams, boxes.leader, {boxes.elements, boxes.axes}),
      schedule_(native::schedule(expression, tiling_, operands, Outputs::stored, machine)),
      box_count_(tiling_.box_count(Tiling::kAllAxes)) {
  task_count_ = std::min(tasks_for(expression, machine), box_count_);
}

MapKernel MapKernel::copy(const Layout& from, const Layout& to, const Machine& machine) {
  const std::array<Operand, 2> operands{from, to};
  return {{identity_program(from.dtype), operands}, machine};
}

MapKernel MapKernel::zero(const Layout& target, const Machine& machine) {
  MapBuilder builder;
  builder.output(builder.constant(target.dtype, 0));
  const std::array<Operand, 1> operands{target};
  return {{builder.program(), operands}, machine};
}

std::size_t MapKernel::workspace_bytes() const {
  return slots_bytes(schedule_.buffer_bytes, task_count_ == 1 ? 1 : host_.thread_count());
}

void MapKernel::run(const Call& call) const {
  host_.parallel_for(task_count_, [&](Index task, std::size_t slot) {
    Evaluator evaluator(schedule_, tiling_, call.buffers,
                        workspace_of(call) + slot * slot_pitch(schedule_.buffer_bytes));
    const Range boxes = Range{0, box_count_}.part(task, task_count_);
    Box box;
    for (Index index = boxes.first; index < boxes.last; ++index) {
      tiling_.place(box, index, Tiling::kAllAxes);
      evaluator.evaluate(box);
    }
  });
}

}  // namespace graft::native
