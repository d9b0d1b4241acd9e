#include "compiler/lay_out.hpp"

#include <algorithm>
#include <graft/capabilities/map.hpp>

#include "compiler/fold.hpp"
#include "compiler/form.hpp"
#include "operations/elementwise.hpp"

namespace graft::detail {
namespace {

/// Member `index`, in row-major order, of the batch on a view's first `batch_rank` axes.
View batch_member(const View& view, std::size_t batch_rank, std::int64_t index) {
  View member{{view.dtype, view.shape.subrange(batch_rank, view.rank()),
               view.strides.subrange(batch_rank, view.rank())},
              view.offset};
  for (std::size_t axis = batch_rank; axis-- > 0; index /= view.shape[axis]) {
    member.offset += index % view.shape[axis] * view.strides[axis];
  }
  return member;
}

class Planner {
 public:
  Planner(const Runtime& runtime, const Graph& graph, std::span<const Operand> parameters)
      : runtime_(runtime), graph_(graph), is_result_(graph.terms.size()) {
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      locations_[i] =
          add_buffer({.kind = Buffer::Kind::argument, .operand = parameters[i], .position = i});
    }
    for (const TermId result : graph.results) {
      is_result_[result] = true;
    }
  }

  void add(const Group& group) {
    const TermId id = group.members.back();
    const Term& term = graph_.terms[id];
    if (const auto* constant = term.operation->as<Constant>()) {
      locations_[id] = add_buffer({.kind = Buffer::Kind::constant,
                                   .operand = constant->tensor.operand(),
                                   .constant = constant->tensor});
    } else if (const auto* rearrangement = term.operation->as<Rearrangement>()) {
      Location input = locations_.at(term.inputs[0]);
      if (!rearrangement->apply(input.view, term.shape)) input = plain_copy_of(term.inputs[0]);
      locations_[id] = {input.buffer, rearrangement->apply(input.view, term.shape).value()};
    } else if (const auto* assembly = term.operation->as<Assembly>()) {
      add_assembly(id, *assembly);
    } else if (term.operation->as<Computation>()) {
      add_computation(group);
    }
  }

  Plan finish() && {
    for (const TermId id : graph_.results) {
      Location location = locations_.at(id);
      const Buffer& buffer = plan_.buffers[location.buffer];
      if (buffer.kind != Buffer::Kind::temporary || !location.view.contiguous() ||
          location.view.size() != buffer.operand.size()) {
        location = copy_of(location);
      }
      plan_.buffers[location.buffer].kind = Buffer::Kind::result;
      plan_.buffers[location.buffer].position = plan_.results.size();
      plan_.results.push_back(Layout::dense(location.view.dtype, location.view.shape));
    }
    drop_unread_constants();
    return std::move(plan_);
  }

 private:
  Location add_buffer(Buffer buffer) {
    plan_.buffers.push_back(std::move(buffer));
    return {plan_.buffers.size() - 1, View{plan_.buffers.back().operand}};
  }

  Location add_temporary(const Layout& layout) {
    return add_buffer({.kind = Buffer::Kind::temporary, .operand = layout});
  }

  std::vector<Operand> operands_at(const std::vector<Location>& locations) const {
    std::vector<Operand> operands;
    operands.reserve(locations.size());
    for (const Location& location : locations) {
      operands.push_back(plan_.operand_at(location));
    }
    return operands;
  }

  void add_step(Step step) {
    for (std::size_t i = 0; i < step.operands.size(); ++i) {
      if (step.problem.operands()[i].is_written())
        plan_.buffers[step.operands[i].buffer].home = step.backend;
    }
    plan_.steps.push_back(std::move(step));
  }

  /// A Map that only moves data. The backend that wrote the first operand needs no transfer for it.
  void add_move(const MapProgram& program, const std::vector<Location>& operands,
                const char* what) {
    const AnyProblem problem = AnyProblem::of<Map>(program, operands_at(operands));
    const std::optional<Backend>& home = plan_.buffers[operands[0].buffer].home;
    std::vector<Backend> route = runtime_.route(info_of<Map>);
    std::ranges::stable_partition(route, [&](const Backend& backend) { return backend == home; });
    add_step({AnyHandle(info_of<Map>, route).choose(problem), problem, operands, {what}, {}});
  }

  Location copy_of(const Location& source) {
    const Location copy = add_temporary(Layout::dense(source.view.dtype, source.view.shape));
    add_move(identity_program(source.view.dtype), {source, copy}, "copy");
    return copy;
  }

  /// A contiguous copy of a term, made once.
  Location plain_copy_of(TermId id) {
    const auto [entry, is_new] = copies_.try_emplace(id);
    if (is_new) {
      entry->second = copy_of(locations_.at(id));
      fold_constants(plan_, plan_.steps.size() - 1);
    }
    return entry->second;
  }

  void add_assembly(TermId id, const Assembly& assembly) {
    const Term& term = graph_.terms[id];
    const Location whole = locations_[id] = add_temporary(Layout::dense(term.dtype, term.shape));
    const std::size_t first = plan_.steps.size();
    for (std::size_t i = 0; i < term.inputs.size(); ++i) {
      const Location part{whole.buffer, assembly.part(whole.view, i)};
      const Operation& source = *graph_.terms[term.inputs[i]].operation;
      if (is_literal(source)) {
        MapBuilder fill;
        fill.output(source.as<Elementwise>()->emit(fill, {}, term.dtype));
        add_move(fill.program(), {part}, "fill");
      } else {
        add_move(identity_program(term.dtype), {locations_.at(term.inputs[i]), part}, "join");
      }
    }
    if (!is_result_[id]) fold_constants(plan_, first);
  }

  void add_computation(const Group& group) {
    std::vector<Location> operands;
    operands.reserve(group.inputs.size() + group.outputs.size());
    for (const TermId input : group.inputs) {
      operands.push_back(locations_.at(input));
    }
    const bool gives_result =
        std::ranges::any_of(group.outputs, [&](TermId id) { return is_result_[id]; });
    const Form form = choose_form(graph_, group, operands_at(operands), gives_result);
    for (std::size_t i = 0; i < group.inputs.size(); ++i) {
      if (form.copied[i]) operands[i] = plain_copy_of(group.inputs[i]);
    }
    for (const TermId output : group.outputs) {
      const Term& term = graph_.terms[output];
      operands.push_back(locations_[output] =
                             add_temporary(Layout::dense(term.dtype, term.shape, form.order)));
    }

    const std::size_t first = plan_.steps.size();
    const Term& last = graph_.terms[group.members.back()];
    Step step{*last.backend,
              problem_of(graph_, group, unbatched(operands_at(operands), form.batch_rank)),
              operands,
              {},
              {}};
    describe(group, step);
    for (std::int64_t member = 0; member < element_count(last.shape.subrange(0, form.batch_rank));
         ++member) {
      for (std::size_t i = 0; i < operands.size(); ++i) {
        step.operands[i].view = batch_member(operands[i].view, form.batch_rank, member);
      }
      add_step(step);
    }
    if (!gives_result) fold_constants(plan_, first);
  }

  void describe(const Group& group, Step& step) const {
    for (const TermId member : group.members) {
      const Term& term = graph_.terms[member];
      step.operations.push_back(term.operation->name());
      for (const Declined& declined : term.declined) {
        if (std::ranges::find(step.declined, declined) == step.declined.end())
          step.declined.push_back(declined);
      }
    }
  }

  void drop_unread_constants() {
    std::vector<bool> read(plan_.buffers.size());
    for (const Step& step : plan_.steps) {
      for (const Location& operand : step.operands) {
        read[operand.buffer] = true;
      }
    }
    for (std::size_t buffer = 0; buffer < read.size(); ++buffer) {
      if (!read[buffer]) plan_.buffers[buffer].constant = {};
    }
  }

  const Runtime& runtime_;
  const Graph& graph_;
  std::vector<bool> is_result_;
  std::unordered_map<TermId, Location> locations_;
  std::unordered_map<TermId, Location> copies_;
  Plan plan_;
};

}  // namespace

Plan lay_out(const Runtime& runtime, const Graph& graph, std::span<const Group> groups,
             std::span<const Operand> parameters) {
  Planner planner(runtime, graph, parameters);
  for (const Group& group : groups) {
    planner.add(group);
  }
  return std::move(planner).finish();
}

}  // namespace graft::detail
