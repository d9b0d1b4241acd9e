#include <algorithm>
#include <graft/graph/symbolic.hpp>

#include "compiler/simplify.hpp"
#include "control/compound.hpp"
#include "region.hpp"
#include "transforms/print.hpp"

namespace graft::detail {
namespace {

/// The same results of the same parameters, by the compiler's simplified graph.
Arrays simplified(const Arrays& parameters, std::span<const Array> results) {
  const Graph graph = simplify(flatten(parameters, results), GradientStops::keep);
  Arrays arrays = parameters;
  const auto arrays_of = [&](const std::vector<TermId>& ids) {
    Arrays found;
    found.reserve(ids.size());
    for (const TermId id : ids) {
      found.push_back(arrays[id]);
    }
    return found;
  };
  for (const Term& term : std::span(graph.terms).subspan(parameters.size())) {
    arrays.push_back(make_array(term.operation, arrays_of(term.inputs), term.dtype, term.shape));
  }
  return arrays_of(graph.results);
}

}  // namespace

struct Formula::State {
  Arrays parameters;  ///< The arguments, then the captured arrays.
  Arrays results;
  Arrays captured;
};

Formula::Formula(const LeafFunction& function, const Leaves& examples) {
  const Tracing tracing;
  const std::uint64_t start = next_serial();
  const Arrays arguments = placeholders_like(examples);
  auto [body, captured] = close_since(start, arguments, function(arguments));
  state_ = std::make_shared<State>(
      State{body.parameters(), simplified(body.parameters(), body.results()), std::move(captured)});
}

Leaves Formula::operator()(const Leaves& arguments) const {
  const auto& [parameters, results, captured] = *state_;
  expect_alike("symbolic", "the argument", "the example", arguments,
               std::span(parameters).first(parameters.size() - captured.size()));
  return substituted(results, parameters, chained(arguments, captured));
}

std::string Formula::text() const {
  const auto& [parameters, results, captured] = *state_;
  return print(parameters, parameters.size() - captured.size(),
               simplified(parameters, with_compounds_restricted(results)));
}

std::size_t Formula::operation_count() const {
  return std::ranges::count_if(in_dependency_order(state_->results),
                               [](const Array& array) { return !array.node().inputs.empty(); });
}

}  // namespace graft::detail
