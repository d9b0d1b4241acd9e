#include <algorithm>
#include <graft/graph/derivatives.hpp>
#include <graft/graph/elementwise.hpp>
#include <ranges>
#include <unordered_map>

#include "node.hpp"

namespace graft {
namespace detail {
namespace {

class Identity final : public Rearrangement {
 public:
  explicit Identity(bool passes_gradient) : passes_gradient_(passes_gradient) {}

  std::string name() const override { return "identity"; }
  std::optional<View> apply(const View& input, const Shape& /*shape*/) const override {
    return input;
  }
  Array pull_back(const Array& /*result*/, const Array& cotangent,
                  std::size_t /*input*/) const override {
    return passes_gradient_ ? cotangent : Array();
  }

 private:
  bool passes_gradient_;
};

Array identity(const Array& x, bool passes_gradient) {
  return make_array(std::make_shared<Identity>(passes_gradient), {x}, x.dtype(), x.shape());
}

}  // namespace

std::vector<Array> as_variables(std::vector<Array> arrays) {
  for (Array& array : arrays) {
    array = identity(array, true);
  }
  return arrays;
}

Array unit_cotangent(const Array& value) {
  if (!is_float(value.dtype()) || value.size() != 1) {
    throw ShapeError("grad: the function must give one float, not " + to_string(value) +
                     "; take a sum or a mean");
  }
  return ones_like(value);
}

std::vector<Array> pull_back(std::span<const Array> outputs, std::span<const Array> cotangents,
                             std::span<const Array> variables) {
  std::unordered_set<const Node*> sources;
  for (const Array& variable : variables) {
    sources.insert(&variable.node());
  }
  const std::vector<Array> order = in_dependency_order(outputs, sources);

  // Only floats that depend on a variable have an entry, so nothing is derived for the others.
  std::unordered_map<const Node*, Array> gradients;
  const auto varies = [&](const Array& array) { return gradients.contains(&array.node()); };
  for (const Array& array : order) {
    const bool reached =
        sources.contains(&array.node()) || std::ranges::any_of(array.node().inputs, varies);
    if (reached && is_float(array.dtype())) gradients.try_emplace(&array.node());
  }
  const auto add = [&](const Array& array, const Array& part) {
    if (!varies(array) || !part.has_value()) return;
    Array& total = gradients[&array.node()];
    total = cast(total.has_value() ? total + part : part, array.dtype());
  };

  for (std::size_t i = 0; i < outputs.size(); ++i) {
    add(outputs[i], cotangents[i]);
  }
  for (const Array& array : std::views::reverse(order)) {
    const Node& node = array.node();
    if (!varies(array) || sources.contains(&node)) continue;
    const Array cotangent = gradients[&node];
    for (std::size_t i = 0; cotangent.has_value() && i < node.inputs.size(); ++i) {
      if (varies(node.inputs[i]))
        add(node.inputs[i], node.operation->pull_back(array, cotangent, i));
    }
  }

  std::vector<Array> results;
  for (const Array& variable : variables) {
    const Array& gradient = gradients[&variable.node()];
    results.push_back(gradient.has_value() ? gradient : zeros_like(variable));
  }
  return results;
}

}  // namespace detail

Array stop_gradient(const Array& x) { return detail::identity(x, false); }

}  // namespace graft
