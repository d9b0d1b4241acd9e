#include "compiler/siblings.hpp"

#include <algorithm>
#include <set>

#include "operations/elementwise.hpp"

namespace graft::detail {
namespace {

class Joiner {
 public:
  Joiner(const Graph& graph, const IsKnown& known, std::vector<Group>& groups)
      : graph_(graph), known_(known), groups_(groups), readers_(graph.terms.size()) {
    for (const TermId result : graph.results) {
      readers_[result].insert(groups.size());
    }
    for (std::size_t place = 0; place < groups.size(); ++place) {
      note(place);
    }
  }

  void run() && {
    for (std::size_t place = 0; place < groups_.size(); ++place) {
      const auto joins = [&](TermId input) { return join(writers_.at(input), place); };
      while (is_map(groups_[place]) &&
             std::ranges::any_of(std::vector(groups_[place].inputs), joins)) {
      }
    }
    std::erase_if(groups_, [](const Group& group) { return group.members.empty(); });
  }

 private:
  void note(std::size_t place) {
    for (const TermId input : groups_[place].inputs) {
      readers_[input].insert(place);
    }
    for (const TermId output : groups_[place].outputs) {
      writers_[output] = place;
    }
  }

  std::size_t map_length(TermId id) const {
    const auto* computation = graph_.terms[id].operation->as<Computation>();
    return computation ? computation->map_length() : 0;
  }

  bool is_map(const Group& group) const {
    if (group.members.empty()) return false;
    const TermId last = group.members.back();
    return !group.product && map_length(last) > 0 && !is_literal(*graph_.terms[last].operation);
  }

  bool are_alike(const Group& earlier, const Group& later) const {
    const TermId own = earlier.members.back();
    const TermId other = later.members.back();
    return is_map(earlier) && known_(own) == known_(other) &&
           graph_.terms[own].backend == graph_.terms[other].backend;
  }

  bool may_wait(std::size_t from, std::size_t to) const {
    return std::ranges::all_of(groups_[from].outputs,
                               [&](TermId id) { return *readers_[id].begin() >= to; });
  }

  /// Whether the later one could run as early, and would then spare a store for each that it adds.
  bool may_hurry(std::size_t from, std::size_t to) const {
    const auto is_ready = [&](TermId id) { return writers_.at(id) <= from; };
    const auto is_spared = [&](TermId id) { return readers_[id] == std::set{to}; };
    return std::ranges::all_of(groups_[to].inputs, is_ready) &&
           std::ranges::count_if(groups_[from].outputs, is_spared) >=
               std::ssize(groups_[to].outputs);
  }

  bool join(std::size_t from, std::size_t to) {
    if (!are_alike(groups_[from], groups_[to])) return false;
    const bool waits = may_wait(from, to);
    if (!waits && !may_hurry(from, to)) return false;
    std::vector<TermId> outputs = groups_[to].outputs;
    std::ranges::copy_if(groups_[from].outputs, std::back_inserter(outputs),
                         [&](TermId id) { return readers_[id] != std::set{to}; });
    std::optional<Group> both = united(graph_, groups_[from], groups_[to], std::move(outputs));
    if (!both) return false;
    for (const std::size_t place : {from, to}) {
      for (const TermId input : std::exchange(groups_[place], {}).inputs) {
        readers_[input].erase(place);
      }
    }
    groups_[waits ? to : from] = std::move(*both);
    note(waits ? to : from);
    return true;
  }

  const Graph& graph_;
  const IsKnown& known_;
  std::vector<Group>& groups_;
  /// For each term, the places of the groups that read it. The results' place is past the last.
  std::vector<std::set<std::size_t>> readers_;
  std::unordered_map<TermId, std::size_t> writers_;
};

}  // namespace

void join_siblings(const Graph& graph, const IsKnown& known, std::vector<Group>& groups) {
  Joiner(graph, known, groups).run();
}

}  // namespace graft::detail
