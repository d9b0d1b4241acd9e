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
    const TermId last = group.members.back();
    return !group.product && map_length(last) > 0 && !is_literal(*graph_.terms[last].operation);
  }

  bool may_wait_for(const Group& earlier, std::size_t place) const {
    const TermId own = earlier.members.back();
    const TermId other = groups_[place].members.back();
    const auto unread_before = [&](TermId id) {
      return readers_[id].lower_bound(place) == readers_[id].begin();
    };
    return is_map(earlier) && known_(own) == known_(other) &&
           graph_.terms[own].backend == graph_.terms[other].backend &&
           std::ranges::all_of(earlier.outputs, unread_before);
  }

  /// The two as one, at the later place, unless that is more than a Map program holds.
  std::optional<Group> united(const Group& earlier, std::size_t place) const {
    const Group& later = groups_[place];
    Group both{{}, {}, later.outputs};
    std::ranges::merge(earlier.members, later.members, std::back_inserter(both.members));
    std::ranges::copy_if(earlier.outputs, std::back_inserter(both.outputs),
                         [&](TermId id) { return *readers_[id].rbegin() > place; });
    std::set<TermId> sources;
    std::size_t length = 0;
    for (const TermId member : both.members) {
      length += map_length(member);
      for (const TermId input : graph_.terms[member].inputs) {
        const bool is_new =
            !std::ranges::binary_search(both.members, input) && sources.insert(input).second;
        if (is_new && !is_literal(*graph_.terms[input].operation)) both.inputs.push_back(input);
      }
    }
    const bool fits = length + sources.size() <= GRAFT_MAP_MAX_INSTRUCTIONS &&
                      both.inputs.size() <= GRAFT_MAP_MAX_INPUTS &&
                      both.outputs.size() <= GRAFT_MAP_MAX_OUTPUTS;
    return fits ? std::optional(std::move(both)) : std::nullopt;
  }

  bool join(std::size_t from, std::size_t to) {
    if (!may_wait_for(groups_[from], to)) return false;
    std::optional<Group> both = united(groups_[from], to);
    if (!both) return false;
    const Backend& backend = *graph_.terms[both->members.back()].backend;
    if (!backend.query(plain_problem_of(graph_, *both)).accepted) return false;
    for (const std::size_t place : {from, to}) {
      for (const TermId input : std::exchange(groups_[place], {}).inputs) {
        readers_[input].erase(place);
      }
    }
    groups_[to] = std::move(*both);
    note(to);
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
