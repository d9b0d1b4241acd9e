#include "compiler/plan_builder.hpp"

#include <algorithm>
#include <graft/capabilities/map.hpp>

namespace graft::detail {

Location PlanBuilder::add_buffer(Buffer buffer) {
  buffers.push_back(std::move(buffer));
  return {buffers.size() - 1, View{buffers.back().operand}};
}

Location PlanBuilder::add_temporary(const Layout& layout, std::uint32_t alignment) {
  Buffer buffer{.kind = Buffer::Kind::temporary, .operand = layout};
  buffer.operand.alignment = alignment;
  return add_buffer(std::move(buffer));
}

void PlanBuilder::add_step(Step step) {
  for (std::size_t i = 0; i < step.operands.size(); ++i) {
    if (step.writes(i)) buffers[step.operands[i].buffer].home = step.backend;
  }
  steps.push_back(std::move(step));
}

void PlanBuilder::add_move(const MapProgram& program, const std::vector<Location>& operands,
                           const char* what) {
  const AnyProblem problem = AnyProblem::of<Map>(program, operands_at(operands));
  const std::optional<Backend>& home = buffers[operands[0].buffer].home;
  std::vector<Backend> route = runtime.route(info_of<Map>);
  std::ranges::stable_partition(route, [&](const Backend& backend) { return backend == home; });
  add_step({AnyHandle(info_of<Map>, route).choose(problem), problem, operands, {what}, {}});
}

Location PlanBuilder::copy_of(const Location& source, std::uint32_t alignment) {
  const Location copy =
      add_temporary(Layout::dense(source.view.dtype, source.view.shape), alignment);
  add_move(identity_program(source.view.dtype), {source, copy}, "copy");
  return copy;
}

std::vector<Operand> PlanBuilder::operands_at(const std::vector<Location>& locations) const {
  std::vector<Operand> operands;
  operands.reserve(locations.size());
  for (const Location& location : locations) {
    operands.push_back(operand_at(location));
  }
  return operands;
}

View batch_member(const View& view, std::size_t batch_rank, std::int64_t index) {
  View member{{view.dtype, view.shape.subrange(batch_rank, view.rank()),
               view.strides.subrange(batch_rank, view.rank())},
              view.offset};
  for (std::size_t axis = batch_rank; axis-- > 0; index /= view.shape[axis]) {
    member.offset += index % view.shape[axis] * view.strides[axis];
  }
  return member;
}

}  // namespace graft::detail
