#include "compiler/fuse.hpp"

#include <algorithm>
#include <limits>

#include "compiler/recompute.hpp"
#include "compiler/siblings.hpp"
#include "operations/elementwise.hpp"

namespace graft::detail {
namespace {

constexpr TermId kNone = std::numeric_limits<TermId>::max();

/// What fusion asks of a term, many times over.
struct Facts {
  std::size_t map_length = 0;
  bool literal = false;
  bool reduces = false;
  bool takes_epilogue = false;
  bool known = false;            ///< Whether it depends on no argument.
  std::int64_t source_size = 0;  ///< Of the largest constant behind it.
  std::size_t uses = 0;          ///< As another term's input.
  bool apart = false;            ///< Whether a group that held it was declined.
};

std::vector<Facts> facts_of(const Graph& graph) {
  std::vector<Facts> all;
  all.reserve(graph.terms.size());
  for (const Term& term : graph.terms) {
    const auto* computation = term.operation->as<Computation>();
    Facts facts{.map_length = computation ? computation->map_length() : 0,
                .literal = is_literal(*term.operation),
                .reduces = term.operation->as<TakesPrologue>() != nullptr,
                .takes_epilogue = computation != nullptr && computation->takes_epilogue(),
                .known = term.operation->marks() == 0,
                .source_size = term.operation->as<Constant>() ? element_count(term.shape) : 0};
    for (const TermId input : term.inputs) {
      ++all[input].uses;
      facts.known = facts.known && all[input].known;
      facts.source_size = std::max(facts.source_size, all[input].source_size);
    }
    all.push_back(facts);
  }
  return all;
}

/// Works from the results back, so that all of a term's readers are grouped before it is.
class Fuser {
 public:
  Fuser(const Graph& graph, const std::vector<Facts>& facts)
      : graph_(graph), facts_(facts), drafts_(graph.terms.size()), readers_(graph.terms.size()) {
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

  /// Leaves out the literals that every reader holds itself.
  std::vector<Group> groups() && {
    std::vector<bool> in_memory(graph_.terms.size());
    for (const TermId result : graph_.results) {
      in_memory[result] = true;
    }
    std::vector<Group> needed;
    for (TermId id = drafts_.size(); id-- > 0;) {
      if (!drafts_[id] || (facts_[id].literal && !in_memory[id])) continue;
      for (const TermId input : needed.emplace_back(finish(std::move(*drafts_[id]))).inputs) {
        in_memory[input] = true;
      }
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

  /// What a group reads, and the instructions of its members.
  struct Frontier {
    std::vector<TermId> inputs, literals;
    std::size_t length = 0;
  };

  struct Draft {
    Group group;  ///< With its members last first.
    Frontier frontier;
  };

  Frontier with_member(Frontier frontier, TermId id) const {
    std::erase(frontier.inputs, id);
    for (const TermId input : graph_.terms[id].inputs) {
      std::vector<TermId>& list = facts_[input].literal ? frontier.literals : frontier.inputs;
      if (!std::ranges::contains(list, input)) list.push_back(input);
    }
    frontier.length += facts_[id].map_length;
    return frontier;
  }

  TermId start(TermId id) {
    drafts_[id] = std::make_unique<Draft>(Draft{{{id}, {}, {id}}, {}});
    // A join may have any number of inputs, and each is looked for among the others.
    const bool is_join = graph_.terms[id].operation->as<Assembly>() != nullptr;
    if (!is_join) drafts_[id]->frontier = with_member({}, id);
    return id;
  }

  /// A term may join only the first group that reads it: any other then runs after it is stored.
  bool join(TermId id) {
    const auto [home, several] = readers_[id];
    if (home == graph_.terms.size() || !may_join(id, home)) return false;
    if (!several && is_better_as_epilogue(id, *drafts_[home])) return false;
    const bool reduces = facts_[home].reduces;
    Draft& draft = *drafts_[home];
    Frontier grown = with_member(draft.frontier, id);
    if (grown.length + grown.inputs.size() + grown.literals.size() > GRAFT_MAP_MAX_INSTRUCTIONS ||
        grown.inputs.size() > GRAFT_MAP_MAX_INPUTS || (reduces && grown.inputs.empty()) ||
        (several && draft.group.outputs.size() == (reduces ? 1 : GRAFT_MAP_MAX_OUTPUTS))) {
      return false;
    }
    draft.frontier = std::move(grown);
    draft.group.members.push_back(id);
    if (several) draft.group.outputs.push_back(id);
    return true;
  }

  bool may_join(TermId id, TermId home) const {
    const Facts& term = facts_[id];
    const Facts& last = facts_[home];
    const bool folds_alone =
        term.known && !last.known &&
        is_worth_folding(element_count(graph_.terms[id].shape), term.source_size);
    return term.map_length > 0 && !term.literal && (last.map_length > 0 || last.reduces) &&
           !term.apart && !last.apart && !folds_alone &&
           graph_.terms[id].backend == graph_.terms[home].backend;
  }

  /// A group can follow only one product, so a term that reads a second is left to follow that one.
  /// Both branches of a residual block then add their own bias.
  bool is_better_as_epilogue(TermId id, const Draft& draft) const {
    const auto is_product = [&](TermId input) {
      return facts_[input].takes_epilogue && facts_[input].uses == 1;
    };
    return draft.group.outputs.size() == 1 &&
           std::ranges::any_of(graph_.terms[id].inputs, is_product) &&
           std::ranges::any_of(draft.frontier.inputs, is_product);
  }

  Group finish(Draft draft) const {
    Group group = std::move(draft.group);
    std::ranges::reverse(group.members);
    const TermId last = group.members.back();
    if (graph_.terms[last].operation->as<Assembly>()) {
      std::ranges::copy_if(graph_.terms[last].inputs, std::back_inserter(group.inputs),
                           [&](TermId input) { return !facts_[input].literal; });
      return group;
    }
    // A reduction learns its shape from an input, so it must read even a literal from memory.
    const bool as_written =
        !has_program(graph_, group) || (facts_[last].reduces && draft.frontier.inputs.empty());
    group.inputs = as_written ? graph_.terms[last].inputs : draft.frontier.inputs;
    return group;
  }

  const Graph& graph_;
  const std::vector<Facts>& facts_;
  std::vector<std::unique_ptr<Draft>> drafts_;
  std::vector<Readers> readers_;
};

/// Placement has already asked about a term that stands alone.
bool is_accepted(const Graph& graph, const Group& group) {
  return group.members.size() == 1 ||
         graph.terms[group.members.back()].backend->query(plain_problem_of(graph, group)).accepted;
}

/// The Map as the epilogue of a product that it reads, if the backend and the config agree.
std::optional<Group> as_epilogue(const Runtime& runtime, const Graph& graph, const Group& map,
                                 TermId id) {
  const Term& product = graph.terms[id];
  const Term& last = graph.terms[map.members.back()];
  const bool empty_factor = std::ranges::any_of(
      product.inputs, [&](TermId input) { return element_count(graph.terms[input].shape) == 0; });
  if (product.backend != last.backend || product.dtype != last.dtype || empty_factor)
    return std::nullopt;

  Group fused{map.members, product.inputs, map.outputs, id};
  fused.members.insert(std::ranges::lower_bound(fused.members, id), id);
  std::ranges::remove_copy(map.inputs, std::back_inserter(fused.inputs), id);
  const AnyProblem problem = plain_problem_of(graph, fused);
  const std::vector<Backend> route = runtime.route(problem.capability());
  const bool agreed = !runtime.lowers(problem.capability()) &&
                      std::ranges::contains(route, *last.backend) &&
                      last.backend->query(problem).accepted;
  return agreed ? std::optional(fused) : std::nullopt;
}

void fuse_epilogues(const Runtime& runtime, const Graph& graph, const std::vector<Facts>& facts,
                    std::vector<Group>& groups) {
  std::vector<std::size_t> reads(graph.terms.size());
  for (const TermId result : graph.results) {
    ++reads[result];
  }
  for (const Group& group : groups) {
    for (const TermId input : group.inputs) {
      ++reads[input];
    }
  }
  std::vector<bool> absorbed(graph.terms.size());
  for (Group& group : groups) {
    if (facts[group.members.back()].map_length == 0 || group.outputs.size() != 1) continue;
    for (const TermId input : std::vector(group.inputs)) {
      if (group.product || !facts[input].takes_epilogue || reads[input] != 1) continue;
      const std::optional<Group> fused = as_epilogue(runtime, graph, group, input);
      absorbed[input] = fused.has_value();
      if (fused) group = *fused;
    }
  }
  std::erase_if(groups, [&](const Group& group) { return absorbed[group.members.back()]; });
}

}  // namespace

std::vector<Group> fuse(const Runtime& runtime, const Graph& graph) {
  std::vector<Facts> facts = facts_of(graph);
  std::vector<Group> groups;
  for (bool settled = false; !settled;) {
    groups = Fuser(graph, facts).groups();
    settled = true;
    for (const Group& group : groups) {
      if (is_accepted(graph, group)) continue;
      settled = false;
      for (const TermId member : group.members) {
        facts[member].apart = true;
      }
    }
  }
  fuse_epilogues(runtime, graph, facts, groups);
  const IsKnown known = [&](TermId id) { return facts[id].known; };
  join_siblings(graph, known, groups);
  recompute_cheap_maps(graph, known, groups);
  return groups;
}

}  // namespace graft::detail
