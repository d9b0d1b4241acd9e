#include <fmt/format.h>

#include <algorithm>
#include <graft/graph/program.hpp>
#include <graft/graph/random.hpp>
#include <graft/nn/network.hpp>

#include "network/pass.hpp"

namespace graft::nn {

Network::Network(Layer layer, const Array& batch, std::uint64_t seed)
    : layer_(std::move(layer)), input_(placeholder(batch.dtype(), batch.shape())) {
  std::mt19937_64 engine(seed);
  // In training, since a layer may have parameters that only training uses.
  detail::Pass pass{.maker = &engine, .training = true};
  layer_(input_, Scope(pass));
  variables_ = std::move(pass.variables);
}

Array Network::operator()(const Array& x, const Scope& scope) const {
  for (const Variable& variable : variables_) {
    scope.adopt(variable);
  }
  return layer_(x, scope);
}

Array Network::apply(const std::vector<Array>& values, const Array& x) const {
  detail::Pass pass{.variables = with_values(values)};
  return layer_(x, Scope(pass));
}

Network::Applied Network::apply_in_training(const std::vector<Array>& values, const Array& x,
                                            const Array& key) const {
  detail::Pass pass{.variables = with_values(values), .training = true, .key = key};
  Array output = layer_(x, Scope(pass));
  return {std::move(output), detail::values_of(pass.variables)};
}

std::vector<Array> Network::values() const { return detail::values_of(variables_); }

const Array& Network::operator[](const std::string& name) const {
  return variables_[position_of(name)].value;
}

void Network::set(const std::string& name, Array value) {
  Variable& variable = variables_[position_of(name)];
  detail::expect_fit(variable, value.dtype(), value.shape());
  variable.value = std::move(value);
}

void Network::set_values(const std::vector<Array>& values) { variables_ = with_values(values); }

std::vector<Variable> Network::with_values(const std::vector<Array>& values) const {
  if (values.size() != variables_.size()) {
    throw ShapeError(
        fmt::format("the network has {} variables, not {}", variables_.size(), values.size()));
  }
  std::vector<Variable> variables = variables_;
  for (std::size_t i = 0; i < values.size(); ++i) {
    detail::expect_fit(variables[i], values[i].dtype(), values[i].shape());
    variables[i].value = values[i];
  }
  return variables;
}

std::size_t Network::position_of(const std::string& name) const {
  const auto found = std::ranges::find(variables_, name, &Variable::name);
  if (found == variables_.end()) {
    throw Error("the network has no variable " + name + "; variables() lists them");
  }
  return found - variables_.begin();
}

void Network::set_role(const std::string& part, Role role) {
  bool found = part.empty();
  for (Variable& variable : variables_) {
    const bool within = part.empty() || (variable.name + ".").starts_with(part + ".");
    if (!within || variable.role == Role::buffer) continue;
    variable.role = role;
    found = true;
  }
  if (!found) throw Error("the network has no parameter in " + part + "; variables() lists them");
}

}  // namespace graft::nn
