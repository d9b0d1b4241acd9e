// Forward mode has no rules of its own. A rule of reverse mode is linear in its cotangent, so the
// reverse mode of that rule is its transpose, which is the forward rule.
#include "transforms/forward.hpp"

#include <algorithm>
#include <graft/graph/derivatives.hpp>

#include "transforms/reverse.hpp"

namespace graft::detail {
namespace {

/// One input's part of the result's tangent.
Array tangent_part(const Array& result, const Array& tangent, std::size_t input) {
  const Operation& operation = *result.node().operation;
  // An elementwise operation's Jacobian is diagonal, and so its own transpose.
  const auto* computation = operation.as<Computation>();
  if (computation != nullptr && computation->map_length() > 0) {
    return operation.pull_back(result, tangent, input);
  }
  const Arrays cotangent = as_variables({zeros_like(result)});
  const Array gradient = operation.pull_back(result, cotangent[0], input);
  if (!gradient.has_value()) return {};
  return Gradients({&gradient, 1}, {&tangent, 1}, cotangent).of(cotangent[0]);
}

class Sweep {
 public:
  Sweep(std::span<const Array> outputs, Tangents variables)
      : region_(outputs, variables.values), known_(std::move(variables)) {
    const std::size_t first = known_.values.size();
    for (std::size_t i = 0; i < first; ++i) {
      if (!is_float(known_.values[i].dtype())) known_.tangents[i] = {};
    }
    known_.values.resize(region_.size());
    known_.tangents.resize(region_.size());
    for (std::size_t i = first; i < region_.size(); ++i) {
      if (!is_result(region_[i])) visit(i);
    }
  }

  Tangents of(std::span<const Array> arrays) const {
    Tangents found{region_.replaced(arrays, known_.values), {}};
    for (const Array& array : arrays) {
      const std::optional<std::size_t> member = region_.find(array);
      found.tangents.push_back(member ? known_.tangents[*member] : Array());
    }
    return found;
  }

 private:
  void visit(std::size_t member) {
    const Tangents inputs = of(region_[member].node().inputs);
    const Array value = known_.values[member] = with_inputs(region_[member], inputs.values);
    if (compound_of(value)) {
      visit_results(region_.results_of(region_[member]), value, inputs.tangents);
      return;
    }
    Sum tangent;
    for (std::size_t i = 0; is_float(value.dtype()) && i < inputs.values.size(); ++i) {
      if (inputs.tangents[i].has_value()) tangent.add(tangent_part(value, inputs.tangents[i], i));
    }
    known_.tangents[member] = tangent.settle(value.dtype());
  }

  void visit_results(const Arrays& members, const Array& whole, const Arrays& tangents) {
    Tangents made{{}, Arrays(members.size())};
    for (const Array& result : members) {
      made.values.push_back(with_inputs(result, {whole}));
    }
    if (std::ranges::any_of(tangents, &Array::has_value)) {
      made = compound_of(whole)->push_forward_all(made.values, tangents);
    }
    for (std::size_t i = 0; i < members.size(); ++i) {
      known_.values[*region_.find(members[i])] = made.values[i];
      known_.tangents[*region_.find(members[i])] = made.tangents[i];
    }
  }

  Region region_;
  Tangents known_;
};

}  // namespace

Tangents Compound::push_forward_all(const Arrays& results, const Arrays& tangents) const {
  Arrays cotangents;
  cotangents.reserve(results.size());
  for (const Array& result : results) {
    cotangents.push_back(as_variables({zeros_like(result)})[0]);
  }
  Arrays gradients = pull_back_all(results, cotangents, which_have_values(tangents));
  for (std::size_t i = 0; i < gradients.size(); ++i) {
    gradients[i] = or_zeros(gradients[i], inputs_behind(results)[i]);
  }
  const Gradients transposed(gradients, tangents, cotangents);
  Tangents made{results, {}};
  for (const Array& cotangent : cotangents) {
    made.tangents.push_back(transposed.of(cotangent));
  }
  return made;
}

Tangents push_forward(std::span<const Array> outputs, Tangents variables) {
  return Sweep(outputs, std::move(variables)).of(outputs);
}

std::pair<Leaves, Leaves> values_and_tangents(const Leaves& outputs, const Leaves& variables,
                                              const Leaves& tangents) {
  Tangents made = push_forward(outputs, {variables, tangents});
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    made.tangents[i] = or_zeros(made.tangents[i], outputs[i]);
  }
  return {std::move(made.values), std::move(made.tangents)};
}

}  // namespace graft::detail
