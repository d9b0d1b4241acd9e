#include "control/compound.hpp"

#include <ranges>
#include <unordered_map>
#include <unordered_set>

namespace graft::detail {
namespace {

/// What some outputs need of the nodes behind them.
struct Needs {
  Needs(std::span<const Array> outputs, const Arrays& order) {
    for (const Array& output : outputs) {
      live.insert(&output.node());
    }
    for (const Array& array : std::views::reverse(order)) {
      if (live.contains(&array.node())) add_inputs_of(array);
    }
  }

  void add_inputs_of(const Array& array) {
    const Arrays& inputs = array.node().inputs;
    if (is_result(array)) results[&inputs[0].node()].push_back(array);
    const Compound* compound = compound_of(array);
    const std::vector<bool> read =
        compound ? compound->reads(results.at(&array.node())) : std::vector(inputs.size(), true);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (read[i]) live.insert(&inputs[i].node());
    }
  }

  std::unordered_set<const Node*> live;
  std::unordered_map<const Node*, Arrays> results;
};

}  // namespace

Arrays make_results(const Array& whole, std::span<const Array> models) {
  Arrays results;
  results.reserve(models.size());
  for (const Array& model : models) {
    results.push_back(make_result(whole, results.size(), model.dtype(), model.shape()));
  }
  return results;
}

Arrays picked_by(const Arrays& results, std::span<const Array> choices) {
  Arrays picked;
  picked.reserve(results.size());
  for (const Array& result : results) {
    picked.push_back(choices[index_of(result)]);
  }
  return picked;
}

Arrays with_compounds_restricted(std::span<const Array> outputs) {
  const Arrays order = in_dependency_order(
      outputs, [](const Array& array) { return (array.node().marks & kCompound) == 0; });
  const Needs needs(outputs, order);
  NodeMap<Array> copies;
  const auto copies_of = [&](std::span<const Array> arrays) {
    Arrays found;
    for (const Array& array : arrays) {
      const Array* copy = copies.find(array);
      found.push_back(copy ? *copy : array);
    }
    return found;
  };
  for (const Array& array : order) {
    if (!needs.live.contains(&array.node()) || is_result(array)) continue;
    Arrays inputs = copies_of(array.node().inputs);
    if (const Compound* compound = compound_of(array)) {
      const Arrays& results = needs.results.at(&array.node());
      const Arrays restricted = compound->restricted(results, inputs);
      for (std::size_t i = 0; i < results.size(); ++i) {
        copies.insert(results[i], restricted[i]);
      }
    } else {
      copies.insert(array, with_inputs(array, std::move(inputs)));
    }
  }
  return copies_of(outputs);
}

}  // namespace graft::detail
