#include "compiler/parts.hpp"

#include <algorithm>

namespace graft::detail {

std::unordered_map<TermId, Part> parts_of(const Graph& graph) {
  const auto is_elementwise = [&](TermId id) {
    const auto* computation = graph.terms[id].operation->as<Computation>();
    return !graph.terms[id].inputs.empty() && computation != nullptr &&
           computation->map_length() > 0;
  };
  std::unordered_map<TermId, Part> parts;
  for (TermId id = 0; id < graph.terms.size(); ++id) {
    const Term& term = graph.terms[id];
    // How images lie depends on how their parts do.
    if (term.shape.size() >= 4 || term.operation->as<Assembly>() == nullptr ||
        !std::ranges::all_of(term.inputs, is_elementwise)) {
      continue;
    }
    for (std::size_t input = 0; input < term.inputs.size(); ++input) {
      parts.emplace(term.inputs[input], Part{id, input});
    }
  }
  for (const TermId result : graph.results) {
    parts.erase(result);
  }
  return parts;
}

}  // namespace graft::detail
