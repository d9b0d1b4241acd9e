#include "compiler/recompute.hpp"

#include <algorithm>

#include "operations/elementwise.hpp"

namespace graft::detail {
namespace {

// A store and a load take about as long as this many instructions do, summed over the readers.
constexpr std::size_t kMostRepeated = 4;

bool is_arithmetic(const Term& term) {
  const auto* elementwise = term.operation->as<Elementwise>();
  return elementwise != nullptr &&
         (elementwise->opcode == Opcode::add || elementwise->opcode == Opcode::subtract ||
          elementwise->opcode == Opcode::multiply);
}

/// Whether reading its inputs costs no more than reading its result: all but one are broadcast.
bool is_cheap(const Graph& graph, const Group& group) {
  const auto fills_its_shape = [&](TermId id) {
    const Term& term = graph.terms[id];
    return term.operation->as<Rearrangement>() == nullptr ||
           element_count(graph.terms[term.inputs[0]].shape) >= element_count(term.shape);
  };
  // A product may fuse with a sum in one reader and not in another, which would give it two values.
  const auto* last = graph.terms[group.members.back()].operation->as<Elementwise>();
  const bool is_product = last != nullptr && last->opcode == Opcode::multiply;
  return !group.product && group.outputs.size() == 1 && !is_product &&
         std::ranges::all_of(group.members,
                             [&](TermId id) { return is_arithmetic(graph.terms[id]); }) &&
         std::ranges::count_if(group.inputs, fills_its_shape) == 1 &&
         !std::ranges::contains(graph.results, group.outputs[0]);
}

/// The reader with the cheap group's members as its own, if it can take them.
std::optional<Group> recomputing(const Graph& graph, const Group& cheap, const Group& reader) {
  const Term& last = graph.terms[reader.members.back()];
  const auto* computation = last.operation->as<Computation>();
  const bool takes_more =
      computation != nullptr && !reader.product &&
      (computation->map_length() > 0 || last.operation->as<TakesPrologue>() != nullptr);
  if (!takes_more || last.backend != graph.terms[cheap.members.back()].backend) return std::nullopt;
  return united(graph, cheap, reader, reader.outputs);
}

}  // namespace

void recompute_cheap_maps(const Graph& graph, const IsKnown& known, std::vector<Group>& groups) {
  std::vector<std::vector<std::size_t>> readers(graph.terms.size());
  for (std::size_t place = 0; place < groups.size(); ++place) {
    for (const TermId input : groups[place].inputs) {
      if (readers[input].empty() || readers[input].back() != place) readers[input].push_back(place);
    }
  }
  // From the first on, so that a group's readers are still those that were noted.
  for (Group& group : groups) {
    const std::vector<std::size_t>& places = readers[group.members.back()];
    if (places.size() < 2 || places.size() * group.members.size() > kMostRepeated ||
        known(group.members.back()) || !is_cheap(graph, group)) {
      continue;
    }
    std::vector<Group> grown;
    for (const std::size_t place : places) {
      std::optional<Group> both = recomputing(graph, group, groups[place]);
      if (!both) break;
      grown.push_back(std::move(*both));
    }
    if (grown.size() < places.size()) continue;
    for (std::size_t i = 0; i < places.size(); ++i) {
      groups[places[i]] = std::move(grown[i]);
    }
    group = {};
  }
  std::erase_if(groups, [](const Group& group) { return group.members.empty(); });
}

}  // namespace graft::detail
