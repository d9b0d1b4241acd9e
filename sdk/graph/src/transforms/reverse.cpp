#include "transforms/reverse.hpp"

#include <graft/graph/derivatives.hpp>
#include <graft/graph/elementwise.hpp>

#include "control/compound.hpp"
#include "operations/kinds.hpp"
#include "transforms/batching.hpp"

namespace graft {
namespace detail {
namespace {

struct Identity : Rearrangement {
  std::optional<View> apply(const View& input, const Shape& /*shape*/) const override {
    return input;
  }
  Array batched(const Array& result, const Batched& batch) const override {
    return over_batch(result.node().operation, result, batch);
  }
};

struct Variable final : Identity {
  std::string name() const override { return "variable"; }
  unsigned marks() const override { return kVariable; }
  Array pull_back(const Array& /*y*/, const Array& dy, std::size_t /*input*/) const override {
    return dy;
  }
};

struct GradientStop final : Identity {
  std::string name() const override { return "stop_gradient"; }
  Array pull_back(const Array& /*y*/, const Array& /*dy*/, std::size_t /*input*/) const override {
    return {};
  }
};

}  // namespace

bool is_variable(const Array& x) { return operation_of<Variable>(x) != nullptr; }

Gradients::Gradients(std::span<const Array> outputs, std::span<const Array> cotangents,
                     std::span<const Array> variables)
    : region_(outputs, variables), varies_(region_.size()), sums_(region_.size()) {
  // Only floats that depend on a variable by way of floats have gradients.
  for (std::size_t i = 0; i < region_.size(); ++i) {
    varies_[i] =
        is_float(region_[i].dtype()) && (i < variables.size() || region_.reads_any(i, varies_));
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    add(outputs[i], cotangents[i]);
  }
  for (std::size_t i = region_.size(); i-- > 0;) {
    const Array& array = region_[i];
    const Array cotangent = sums_[i].settle(array.dtype());
    if (!varies_[i] || i < variables.size() || is_result(array)) continue;
    if (compound_of(array)) pull_back_compound(array);
    const Node& node = array.node();
    for (std::size_t input = 0; cotangent.has_value() && input < node.inputs.size(); ++input) {
      if (varies(node.inputs[input]))
        add(node.inputs[input], node.operation->pull_back(array, cotangent, input));
    }
  }
}

Array Gradients::of(const Array& array) const {
  const std::optional<std::size_t> member = region_.find(array);
  return member ? sums_[*member].total() : Array();
}

bool Gradients::varies(const Array& array) const {
  const std::optional<std::size_t> member = region_.find(array);
  return member && varies_[*member];
}

void Gradients::add(const Array& array, const Array& part) {
  const std::optional<std::size_t> member = region_.find(array);
  if (member && varies_[*member]) sums_[*member].add(part);
}

void Gradients::pull_back_compound(const Array& whole) {
  Arrays results;
  Arrays cotangents;
  for (const Array& result : region_.results_of(whole)) {
    if (!of(result).has_value()) continue;
    results.push_back(result);
    cotangents.push_back(of(result));
  }
  if (results.empty()) return;
  const Arrays& inputs = whole.node().inputs;
  std::vector<bool> wanted;
  wanted.reserve(inputs.size());
  for (const Array& input : inputs) {
    wanted.push_back(varies(input));
  }
  const Arrays parts = compound_of(whole)->pull_back_all(results, cotangents, wanted);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    add(inputs[i], parts[i]);
  }
}

Leaves as_variables(Leaves arrays) {
  static const auto kOperation = std::make_shared<const Variable>();
  for (Array& array : arrays) {
    array = make_array(kOperation, {array}, array.dtype(), array.shape());
  }
  return arrays;
}

Arrays make_variables_among(Arrays& arrays, const std::vector<bool>& chosen) {
  Arrays variables;
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    if (chosen[i]) arrays[i] = variables.emplace_back(as_variables({arrays[i]})[0]);
  }
  return variables;
}

bool is_gradient_stop(const Operation& operation) {
  return operation.as<GradientStop>() != nullptr;
}

Array unit_cotangent(const Array& value) {
  if (!is_float(value.dtype()) || value.size() != 1) {
    throw ShapeError("grad: the function must give one float, not " + to_string(value) +
                     "; take a sum or a mean");
  }
  return ones_like(value);
}

Leaves pull_back(std::span<const Array> outputs, std::span<const Array> cotangents,
                 std::span<const Array> variables) {
  const Gradients gradients(outputs, cotangents, variables);
  Arrays results;
  results.reserve(variables.size());
  for (const Array& variable : variables) {
    results.push_back(or_zeros(gradients.of(variable), variable));
  }
  return results;
}

}  // namespace detail

Array stop_gradient(const Array& x) {
  return detail::make_array(std::make_shared<detail::GradientStop>(), {x}, x.dtype(), x.shape());
}

}  // namespace graft
