#include "compiler/fuse.hpp"

#include <algorithm>
#include <graft/capabilities/map.hpp>
#include <limits>

#include "operations/elementwise.hpp"

namespace graft::detail {
namespace {

constexpr TermId kNone = std::numeric_limits<TermId>::max();

std::size_t map_length(const Term& term) {
  const auto* computation = term.operation->as<Computation>();
  return computation ? computation->map_length() : 0;
}

bool contains(const std::vector<TermId>& ids, TermId id) {
  return std::ranges::find(ids, id) != ids.end();
}

/// Whether the group is a Map program, alone or before a reduction, and so holds literals itself.
bool is_program(const Graph& graph, const Group& group) {
  const Operation& last = *graph.terms[group.members.back()].operation;
  return group.members.size() > 1 || last.as<Elementwise>() || last.as<TakesPrologue>();
}

/// Fills in the group's inputs, and returns the most instructions that its program can need.
std::size_t find_inputs(const Graph& graph, Group& group) {
  if (!is_program(graph, group)) {
    group.inputs = graph.terms[group.members[0]].inputs;
    return 0;
  }
  group.inputs.clear();
  std::vector<TermId> literals;
  std::size_t length = 0;
  for (const TermId member : group.members) {
    length += map_length(graph.terms[member]);
    for (const TermId input : graph.terms[member].inputs) {
      auto& list = is_literal(*graph.terms[input].operation) ? literals : group.inputs;
      if (!std::ranges::binary_search(group.members, input) && !contains(list, input))
        list.push_back(input);
    }
  }
  // A reduction learns its shape from an input.
  const bool reduces = graph.terms[group.members.back()].operation->as<TakesPrologue>() != nullptr;
  if (reduces && group.inputs.empty()) group.inputs = literals;
  return length + group.inputs.size() + literals.size();
}

/// Works from the results back, so that all of a term's readers are grouped before it is.
class Fuser {
 public:
  Fuser(const Graph& graph, std::vector<bool> apart)
      : graph_(graph),
        apart_(std::move(apart)),
        groups_(graph.terms.size()),
        readers_(graph.terms.size()) {
    for (const TermId result : graph.results) {
      readers_[result].note(graph.terms.size());
    }
    for (TermId id = graph.terms.size(); id-- > 0;) {
      if (readers_[id].first == kNone) continue;
      const TermId home = join(id) ? readers_[id].first : start(id);
      for (const TermId input : graph.terms[id].inputs) {
        readers_[input].note(home);
      }
    }
  }

  /// Drops the literals that every reader holds itself.
  std::vector<Group> groups() && {
    std::vector<bool> in_memory(graph_.terms.size());
    for (const TermId result : graph_.results) {
      in_memory[result] = true;
    }
    std::vector<Group> needed;
    for (TermId id = groups_.size(); id-- > 0;) {
      if (groups_[id].members.empty()) continue;
      if (is_literal(*graph_.terms[id].operation) && !in_memory[id]) continue;
      for (const TermId input : groups_[id].inputs) {
        in_memory[input] = true;
      }
      needed.push_back(std::move(groups_[id]));
    }
    std::ranges::reverse(needed);
    return needed;
  }

 private:
  /// The groups that read a term, each known by its last member.
  struct Readers {
    TermId first = kNone;
    bool several = false;

    void note(TermId group) {
      several = several || (first != kNone && first != group);
      first = std::min(first, group);
    }
  };

  TermId start(TermId id) {
    groups_[id] = {.members = {id}, .inputs = {}, .outputs = {id}};
    find_inputs(graph_, groups_[id]);
    return id;
  }

  /// A term may join only the first group that reads it: any other then runs after it is stored.
  bool join(TermId id) {
    const Term& term = graph_.terms[id];
    const auto [home, several] = readers_[id];
    if (home == graph_.terms.size() || apart_[id] || apart_[home]) return false;
    if (map_length(term) == 0 || is_literal(*term.operation)) return false;
    const Term& last = graph_.terms[home];
    const bool reduces = last.operation->as<TakesPrologue>() != nullptr;
    if (last.backend != term.backend || (reduces ? several : map_length(last) == 0)) return false;

    Group grown = groups_[home];
    grown.members.insert(grown.members.begin(), id);
    if (several) grown.outputs.push_back(id);
    const std::size_t length = find_inputs(graph_, grown);
    if (length > GRAFT_MAP_MAX_INSTRUCTIONS || grown.inputs.size() > GRAFT_MAP_MAX_INPUTS ||
        grown.outputs.size() > GRAFT_MAP_MAX_OUTPUTS || (reduces && grown.inputs.empty())) {
      return false;
    }
    groups_[home] = std::move(grown);
    return true;
  }

  const Graph& graph_;
  std::vector<bool> apart_;
  std::vector<Group> groups_;
  std::vector<Readers> readers_;
};

bool is_accepted(const Graph& graph, const Group& group) {
  if (group.members.size() == 1) return true;  // Placement has asked.
  std::vector<Operand> operands;
  for (const auto* ids : {&group.inputs, &group.outputs}) {
    for (const TermId id : *ids) {
      operands.emplace_back(Layout::dense(graph.terms[id].dtype, graph.terms[id].shape));
    }
  }
  const Backend& backend = *graph.terms[group.members.back()].backend;
  return backend.query(problem_of(graph, group, std::move(operands))).accepted;
}

}  // namespace

std::vector<Group> fuse(const Graph& graph) {
  std::vector<bool> apart(graph.terms.size());
  for (;;) {
    std::vector<Group> groups = Fuser(graph, apart).groups();
    bool all_accepted = true;
    for (const Group& group : groups) {
      if (is_accepted(graph, group)) continue;
      all_accepted = false;
      for (const TermId member : group.members) {
        apart[member] = true;
      }
    }
    if (all_accepted) return groups;
  }
}

AnyProblem problem_of(const Graph& graph, const Group& group, std::vector<Operand> operands) {
  const Term& last = graph.terms[group.members.back()];
  if (!is_program(graph, group))
    return last.operation->as<Computation>()->problem(std::move(operands));

  MapBuilder builder;
  std::unordered_map<TermId, MapValue> values;
  for (const TermId input : group.inputs) {
    values.emplace(input, builder.input(graph.terms[input].dtype));
  }
  // Recursion stays shallow: a program is short.
  const auto value_of = [&](const auto& self, TermId id) -> MapValue {
    if (const auto known = values.find(id); known != values.end()) return known->second;
    const Term& term = graph.terms[id];
    std::vector<MapValue> arguments;
    for (const TermId input : term.inputs) {
      arguments.push_back(self(self, input));
    }
    const MapValue value = term.operation->as<Computation>()->emit(builder, arguments, term.dtype);
    return values.emplace(id, value).first->second;
  };
  if (const auto* reduction = last.operation->as<TakesPrologue>()) {
    builder.output(value_of(value_of, last.inputs[0]));
    return reduction->problem_with(builder.program(), std::move(operands));
  }
  for (const TermId output : group.outputs) {
    builder.output(value_of(value_of, output));
  }
  return AnyProblem::of<Map>(builder.program(), std::move(operands));
}

}  // namespace graft::detail
