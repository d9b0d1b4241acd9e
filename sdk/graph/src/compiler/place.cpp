#include "compiler/place.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "program_cache.hpp"

namespace graft::detail {
namespace {

/// A decision that all the parts of a lowering inherit.
struct Decision {
  std::optional<Backend> backend{};
  std::vector<Declined> declined{};
  std::shared_ptr<const std::string> label{};
};

AnyProblem plain_problem(const Graph& graph, const Term& term) {
  return term.operation->as<Computation>()->problem(graph.plain_operands(term));
}

/// Equal for terms that have the same plain problem.
std::string key_of(const Graph& graph, const Term& term) {
  std::string key = term.operation->name();
  const auto append_type = [&](const Term& operand) {
    append_bytes(key += ',', operand.dtype);
    append_dims(key, operand.shape);
  };
  append_type(term);
  for (const TermId input : term.inputs) {
    append_type(graph.terms[input]);
  }
  return (key += ';') += term.operation->attributes();
}

/// Whether the backend runs the term as it is, or one member of its batch at a time.
Verdict ask(const Backend& backend, const Graph& graph, const Term& term,
            const AnyProblem& problem) {
  const auto& computation = *term.operation->as<Computation>();
  const std::size_t batch_rank = computation.batch_rank(term.shape);
  Verdict verdict = backend.query(problem);
  if (verdict.accepted || batch_rank == 0) return verdict;
  return backend.query(computation.problem(unbatched(graph.plain_operands(term), batch_rank)));
}

class Placer {
 public:
  explicit Placer(const Runtime& runtime) : runtime_(runtime) {}

  Graph run(const Graph& graph) && {
    placed_.reserve(graph.terms.size());
    std::vector<TermId> results = add_all(graph, {}, {});
    return std::move(placed_).finish(std::move(results));
  }

 private:
  /// Adds the terms after the parameters that `ids` stands for, and returns the graph's results.
  std::vector<TermId> add_all(const Graph& graph, std::vector<TermId> ids,
                              const Decision& decision) {
    for (TermId id = ids.size(); id < graph.terms.size(); ++id) {
      Term term = graph.terms[id];
      term.inputs = renumbered(std::move(term.inputs), ids);
      const bool computes = term.operation->as<Computation>() != nullptr;
      ids.push_back(computes ? add_computation(std::move(term), decision)
                             : placed_.add(std::move(term)));
    }
    return renumbered(graph.results, ids);
  }

  TermId add_computation(Term term, Decision decision) {
    if (term.backend) decision.backend = term.backend;
    if (!decision.label) decision.label = term.label;
    term.label = decision.label;
    const bool is_free = !decision.backend && decision.declined.empty();
    std::string key = is_free ? key_of(placed_.graph(), term) : "";
    if (const auto known = first_choices_.find(key); known != first_choices_.end()) {
      term.backend = known->second;
      return placed_.add(std::move(term));
    }
    const AnyProblem problem = plain_problem(placed_.graph(), term);
    const bool must_lower = runtime_.lowers(problem.capability());
    const std::vector<Backend> route =
        decision.backend ? std::vector{*decision.backend} : runtime_.route(problem.capability());
    for (const Backend& backend : must_lower ? std::vector<Backend>{} : route) {
      const Verdict verdict = ask(backend, placed_.graph(), term, problem);
      if (verdict.accepted) {
        if (is_free && decision.declined.empty()) first_choices_.emplace(std::move(key), backend);
        term.backend = backend;
        term.declined = std::move(decision.declined);
        return placed_.add(std::move(term));
      }
      decision.declined.push_back(
          {backend.name(), fmt::format("{}: {}", problem.capability().name, verdict.reason)});
      if (runs_lowered(backend, placed_.graph(), term)) {
        decision.backend = backend;
        break;
      }
    }
    const std::optional<Graph> lowering = lowering_of(placed_.graph(), term);
    if (lowering) return add_all(*lowering, term.inputs, decision)[0];
    if (must_lower) {
      throw ConfigError(fmt::format("{}: {} has no simpler form; remove it from \"lower\"",
                                    runtime_.report().config.origin_of("lower"),
                                    problem.capability().name));
    }
    throw_unsupported(problem, decision.declined);
  }

  bool runs_lowered(const Backend& backend, const Graph& graph, const Term& term) const {
    const std::optional<Graph> lowering = lowering_of(graph, term);
    return lowering && std::ranges::all_of(lowering->terms, [&](const Term& part) {
             if (!part.operation->as<Computation>()) return true;
             const AnyProblem problem = plain_problem(*lowering, part);
             return (!runtime_.lowers(problem.capability()) &&
                     ask(backend, *lowering, part, problem).accepted) ||
                    runs_lowered(backend, *lowering, part);
           });
  }

  const Runtime& runtime_;
  GraphBuilder placed_;
  /// The problems that the first backend on their route took. A long graph has few that differ.
  std::unordered_map<std::string, Backend> first_choices_;
};

}  // namespace

Graph place(const Runtime& runtime, const Graph& graph) { return Placer(runtime).run(graph); }

}  // namespace graft::detail
