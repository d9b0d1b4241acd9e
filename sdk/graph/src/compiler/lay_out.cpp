#include "compiler/lay_out.hpp"

#include <algorithm>
#include <graft/capabilities/map.hpp>

namespace graft::detail {
namespace {

class Planner {
 public:
  Planner(const Runtime& runtime, const Graph& graph, std::span<const Operand> parameters)
      : runtime_(runtime), graph_(graph), is_result_(graph.terms.size()) {
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      locations_[i] =
          add_buffer({.kind = Buffer::Kind::argument, .operand = parameters[i], .argument = i});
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
    } else if (term.operation->as<Computation>()) {
      add_step(group);
    }
  }

  Plan finish() && {
    for (const TermId id : graph_.results) {
      Location location = locations_.at(id);
      const Buffer& buffer = plan_.buffers[location.buffer];
      // An argument or constant may be the application's memory, which it can free.
      const bool fresh =
          buffer.kind == Buffer::Kind::temporary || buffer.kind == Buffer::Kind::result;
      if (!fresh || !location.view.contiguous() || location.view.size() != buffer.operand.size()) {
        location = plain_copy_of(id);
      }
      plan_.buffers[location.buffer].kind = Buffer::Kind::result;
      plan_.results.push_back(location);
    }
    return std::move(plan_);
  }

 private:
  Location add_buffer(Buffer buffer) {
    plan_.buffers.push_back(std::move(buffer));
    return {plan_.buffers.size() - 1, View{plan_.buffers.back().operand}};
  }

  Location add_temporary(const Layout& layout, const Backend& home) {
    return add_buffer({.kind = Buffer::Kind::temporary, .operand = layout, .home = home});
  }

  /// A contiguous copy of a value, made once.
  Location plain_copy_of(TermId id) {
    if (const auto known = copies_.find(id); known != copies_.end()) return known->second;
    const Location source = locations_.at(id);
    const Layout plain = Layout::dense(source.view.dtype, source.view.shape);
    const AnyProblem problem =
        AnyProblem::of<Map>(identity_program(plain.dtype), {plan_.operand_at(source), plain});
    // The backend that wrote the value copies it without a transfer.
    std::vector<Backend> route = runtime_.route(info_of<Map>);
    const std::optional<Backend>& home = plan_.buffers[source.buffer].home;
    std::ranges::stable_partition(route, [&](const Backend& backend) { return backend == home; });
    const Backend backend = AnyHandle(info_of<Map>, route).choose(problem);
    const Location copy = add_temporary(plain, backend);
    plan_.steps.push_back({backend, problem, {source, copy}, {"copy"}, {}});
    return copies_[id] = copy;
  }

  /// Elementwise results follow the first input that has their shape and repeats nothing.
  static Axes order_like_inputs(const Shape& shape, std::span<const Operand> inputs) {
    for (const Operand& input : inputs) {
      const Axes order = input.axis_order();
      if (input.shape == shape && input.is_dense(order)) return order;
    }
    return Dims::iota(shape.size());
  }

  /// The best form of a group's operands that its backend accepts, down to the plain one.
  std::vector<Operand> choose_operands(const Group& group, const Backend& backend) const {
    const Shape& shape = graph_.terms[group.outputs[0]].shape;
    const Axes row_major = Dims::iota(shape.size());
    std::vector<Operand> inputs;
    for (const TermId input : group.inputs) {
      inputs.push_back(plan_.operand_at(locations_.at(input)));
    }
    const auto with_outputs = [&](const Axes& order) {
      std::vector<Operand> operands = inputs;
      for (const TermId output : group.outputs) {
        operands.emplace_back(Layout::dense(graph_.terms[output].dtype, shape, order));
      }
      return operands;
    };
    const auto ask = [&](const Axes& order) {
      return backend.query(problem_of(graph_, group, with_outputs(order)));
    };

    // Results are row-major.
    const bool free =
        std::ranges::none_of(group.outputs, [&](TermId id) { return is_result_[id]; });
    const Axes order = free ? order_like_inputs(shape, inputs) : row_major;
    if (const Verdict verdict = ask(order); verdict.accepted) {
      const Axes& preferred = verdict.preferred[inputs.size()];
      const bool better =
          free && !preferred.empty() && preferred != order && ask(preferred).accepted;
      return with_outputs(better ? preferred : order);
    }
    // Inputs become plain one at a time, the strided before the merely misaligned or constant.
    for (const bool strided_only : {true, false}) {
      for (Operand& input : inputs) {
        if (strided_only && input.contiguous()) continue;
        if (ask(row_major).accepted) return with_outputs(row_major);
        input = Layout::dense(input.dtype, input.shape);
      }
    }
    return with_outputs(row_major);
  }

  void add_step(const Group& group) {
    const Backend& backend = *graph_.terms[group.members.back()].backend;
    const std::vector<Operand> operands = choose_operands(group, backend);
    Step step{backend, problem_of(graph_, group, operands), {}, {}, {}};
    for (const TermId input : group.inputs) {
      const Operand& wanted = operands[step.operands.size()];
      const Location location = locations_.at(input);
      const bool fits = wanted.strides == location.view.strides &&
                        wanted.alignment <= plan_.operand_at(location).alignment;
      step.operands.push_back(fits ? location : plain_copy_of(input));
    }
    for (const TermId output : group.outputs) {
      step.operands.push_back(locations_[output] =
                                  add_temporary(operands[step.operands.size()], backend));
    }
    for (const TermId member : group.members) {
      const Term& term = graph_.terms[member];
      step.operations.push_back(term.operation->name());
      for (const Declined& declined : term.declined) {
        if (std::ranges::find(step.declined, declined) == step.declined.end())
          step.declined.push_back(declined);
      }
    }
    plan_.steps.push_back(std::move(step));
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
