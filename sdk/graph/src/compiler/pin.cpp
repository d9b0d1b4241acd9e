#include "compiler/pin.hpp"

#include <algorithm>

namespace graft::detail {
namespace {

/// A term on one backend, or with an empty name on whichever the routes choose.
struct Version {
  std::string_view backend;
  TermId id = 0;
};

using Versions = std::vector<Version>;

void want(Versions& versions, std::string_view backend) {
  if (versions.size() == 1 && versions[0].backend.empty()) versions.clear();
  const bool served = backend.empty() ? !versions.empty()
                                      : std::ranges::contains(versions, backend, &Version::backend);
  if (!served) versions.push_back({backend});
}

TermId version_for(const Versions& versions, std::string_view backend) {
  const auto found = std::ranges::find(versions, backend, &Version::backend);
  return (found == versions.end() ? versions[0] : *found).id;
}

/// What a term asks of its inputs.
std::string_view passed_on(const Term& term, const Version& version) {
  const auto* pin = term.operation->as<Pin>();
  return pin ? pin->backend : version.backend;
}

std::vector<Versions> wanted_versions(const Graph& graph) {
  std::vector<Versions> wanted(graph.terms.size());
  for (const TermId result : graph.results) {
    want(wanted[result], {});
  }
  for (TermId id = graph.terms.size(); id-- > 0;) {
    const Term& term = graph.terms[id];
    if (term.operation->as<Placeholder>()) want(wanted[id], {});
    for (const Version& version : wanted[id]) {
      for (const TermId input : term.inputs) {
        want(wanted[input], passed_on(term, version));
      }
    }
  }
  return wanted;
}

}  // namespace

Graph apply_pins(const Runtime& runtime, const Graph& graph) {
  std::vector<Versions> versions = wanted_versions(graph);
  GraphBuilder builder;
  builder.reserve(graph.terms.size());
  for (TermId id = 0; id < graph.terms.size(); ++id) {
    for (Version& version : versions[id]) {
      Term term = graph.terms[id];
      const std::string_view backend = passed_on(term, version);
      for (TermId& input : term.inputs) {
        input = version_for(versions[input], backend);
      }
      const bool is_pin = term.operation->as<Pin>() != nullptr;
      const bool works =
          term.operation->as<Computation>() != nullptr || term.operation->marks() == kCompound;
      if (is_pin || (!backend.empty() && works)) {
        term.backend = runtime.backend(backend);
      }
      version.id = is_pin ? term.inputs[0] : builder.add(std::move(term));
    }
  }
  std::vector<TermId> results = graph.results;
  for (TermId& result : results) {
    result = version_for(versions[result], {});
  }
  return std::move(builder).finish(std::move(results));
}

}  // namespace graft::detail
