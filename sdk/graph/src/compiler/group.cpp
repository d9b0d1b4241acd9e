#include "compiler/group.hpp"

#include <algorithm>
#include <graft/capabilities/map.hpp>
#include <set>

#include "operations/elementwise.hpp"

namespace graft::detail {

ProgramWriter::ProgramWriter(const Graph& graph, std::span<const TermId> inputs) : graph_(graph) {
  for (const TermId input : inputs) {
    values_.emplace(input, builder_.input(graph.terms[input].dtype));
  }
}

const MapProgram& ProgramWriter::giving(std::span<const TermId> outputs) {
  for (const TermId output : outputs) {
    builder_.output(value_of(output));
  }
  return builder_.program();
}

// The recursion is shallow, since a program is short.
MapValue ProgramWriter::value_of(TermId id) {
  if (const auto known = values_.find(id); known != values_.end()) return known->second;
  const Term& term = graph_.terms[id];
  std::vector<MapValue> arguments;
  arguments.reserve(term.inputs.size());
  for (const TermId input : term.inputs) {
    arguments.push_back(value_of(input));
  }
  const MapValue value = term.operation->as<Computation>()->emit(builder_, arguments, term.dtype);
  return values_.emplace(id, value).first->second;
}

bool has_program(const Graph& graph, const Group& group) {
  const Operation& last = *graph.terms[group.members.back()].operation;
  return group.members.size() > 1 || last.as<Elementwise>() != nullptr ||
         last.as<TakesPrologue>() != nullptr || last.as<Assembly>() != nullptr;
}

AnyProblem problem_of(const Graph& graph, const Group& group, std::vector<Operand> operands) {
  const Term& last = graph.terms[group.members.back()];
  if (!has_program(graph, group))
    return last.operation->as<Computation>()->problem(std::move(operands));
  if (group.product) {
    const Term& product = graph.terms[*group.product];
    std::vector<TermId> inputs{*group.product};
    inputs.insert(inputs.end(), group.inputs.begin() + std::ssize(product.inputs),
                  group.inputs.end());
    return product.operation->as<Computation>()->problem_before(
        ProgramWriter(graph, inputs).giving(group.outputs), operands);
  }
  ProgramWriter writer(graph, group.inputs);
  if (const auto* reduction = last.operation->as<TakesPrologue>()) {
    return reduction->problem_with(writer.giving(last.inputs), std::move(operands));
  }
  return AnyProblem::of<Map>(writer.giving(group.outputs), std::move(operands));
}

AnyProblem plain_problem_of(const Graph& graph, const Group& group) {
  std::vector<Operand> operands;
  for (const auto* ids : {&group.inputs, &group.outputs}) {
    for (const TermId id : *ids) {
      operands.emplace_back(Layout::dense(graph.terms[id].dtype, graph.terms[id].shape));
    }
  }
  return problem_of(graph, group, std::move(operands));
}

std::optional<Group> united(const Graph& graph, const Group& earlier, const Group& later,
                            std::vector<TermId> outputs) {
  Group both{{}, {}, std::move(outputs)};
  std::ranges::set_union(earlier.members, later.members, std::back_inserter(both.members));
  std::set<TermId> sources;
  std::size_t length = 0;
  for (const TermId member : both.members) {
    length += graph.terms[member].operation->as<Computation>()->map_length();
    for (const TermId input : graph.terms[member].inputs) {
      const bool is_new =
          !std::ranges::binary_search(both.members, input) && sources.insert(input).second;
      if (is_new && !is_literal(*graph.terms[input].operation)) both.inputs.push_back(input);
    }
  }
  const bool fits = length + sources.size() <= GRAFT_MAP_MAX_INSTRUCTIONS &&
                    both.inputs.size() <= GRAFT_MAP_MAX_INPUTS &&
                    both.outputs.size() <= GRAFT_MAP_MAX_OUTPUTS;
  const Backend& backend = *graph.terms[both.members.back()].backend;
  if (!fits || !backend.query(plain_problem_of(graph, both)).accepted) return std::nullopt;
  return both;
}

}  // namespace graft::detail
