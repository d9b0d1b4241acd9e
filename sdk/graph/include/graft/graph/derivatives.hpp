// Derivatives turn graphs into graphs, so they nest, compile and run on any backend. Each is taken
// with respect to a function's first argument, which may be any tree.
#pragma once

#include <graft/graph/tree.hpp>

namespace graft {

/// The same value, which derivatives take for a constant.
Array stop_gradient(const Array& x);

/// How a Jacobian is found: a column for each element of the argument, a row for each element of
/// the result, or whichever are fewer.
enum class Mode { cheaper, forward, reverse };

namespace detail {

/// Each array again as a node of its own, so that a derivative with respect to it sees neither what
/// it was computed from nor any other use of the same array.
Leaves as_variables(Leaves arrays);

/// The gradient, with respect to each variable, of the sum of each output times its cotangent.
Leaves pull_back(std::span<const Array> outputs, std::span<const Array> cotangents,
                 std::span<const Array> variables);

/// The outputs, and how they change as each variable moves along its tangent.
std::pair<Leaves, Leaves> values_and_tangents(const Leaves& outputs, const Leaves& variables,
                                              const Leaves& tangents);

/// By output and then by variable.
std::vector<Leaves> jacobian_blocks(const Leaves& outputs, const Leaves& variables, Mode mode);

/// 1, for a value that has a gradient. Throws for any but one float.
Array unit_cotangent(const Array& value);

using LeafRule = std::function<Leaves(const Leaves& x, const Leaves& y, const Leaves& dy)>;
/// `function(x)`, whose gradient with respect to x is `rule`'s.
Leaves with_rule(const LeafFunction& function, const LeafRule& rule, const Leaves& x);

/// The variables that stood for `first`, and the function's result.
template <class Function, class Tree, class... Rest>
auto record(const Function& function, const Tree& first, const Rest&... rest) {
  const Tracing tracing;
  Leaves variables = as_variables(leaves_of(first));
  auto result = function(with_leaves(first, variables), rest...);
  return std::pair(std::move(variables), std::move(result));
}

}  // namespace detail

/// A function that returns `{value, gradient}`: that of `function`, which gives one float. The
/// gradient is a tree like the first argument.
template <class Function>
auto value_and_grad(Function function) {
  return [function = std::move(function)]<class Tree>(const Tree& first, const auto&... rest) {
    const auto [variables, result] = detail::record(function, first, rest...);
    const Array value = result;
    const Array seed = detail::unit_cotangent(value);
    return std::pair(
        value, detail::with_leaves(first, detail::pull_back({&value, 1}, {&seed, 1}, variables)));
  };
}

/// Likewise, but returns only the gradient.
template <class Function>
auto grad(Function function) {
  return [both = value_and_grad(std::move(function))](const auto&... arguments) {
    return both(arguments...).second;
  };
}

/// Reverse mode. Returns `{y, pull}`, where y is `function(x)`, any tree, and `pull(dy)` takes a
/// tree like y and gives one like x: the transposed Jacobian times dy. It may be called many times.
template <class Function, class Tree>
auto vjp(const Function& function, const Tree& x) {
  auto recorded = detail::record(function, x);
  using Result = decltype(recorded.second);
  Result y = recorded.second;
  auto pull = [x, recorded = std::move(recorded)](const Result& dy) {
    const auto& [variables, result] = recorded;
    const detail::Leaves outputs = detail::leaves_of(result);
    const detail::Leaves cotangents = detail::leaves_of(dy);
    detail::expect_alike("vjp", "the cotangent", "the result", cotangents, outputs);
    return detail::with_leaves(x, detail::pull_back(outputs, cotangents, variables));
  };
  return std::pair(std::move(y), std::move(pull));
}

/// Forward mode. Returns `{y, dy}`, where y is `function(x)`, any tree, and dy is the Jacobian
/// times dx.
template <class Function, class Tree>
auto jvp(const Function& function, const Tree& x, const std::type_identity_t<Tree>& dx) {
  const detail::Leaves directions = detail::leaves_of(dx);
  detail::expect_alike("jvp", "the tangent", "the argument", directions, detail::leaves_of(x));
  const auto [variables, y] = detail::record(function, x);
  auto [values, tangents] =
      detail::values_and_tangents(detail::leaves_of(y), variables, directions);
  return std::pair(detail::with_leaves(y, std::move(values)),
                   detail::with_leaves(y, std::move(tangents)));
}

/// The Hessian of a function that gives one float, at x, times dx. The Hessian is never formed.
template <class Function, class Tree>
Tree hvp(const Function& function, const Tree& x, const std::type_identity_t<Tree>& dx) {
  return jvp(grad(function), x, dx).second;
}

/// A function that returns the Jacobian. If `function` gives an Array, that is a tree like the
/// first argument, in which each array has the result's axes before its own. If it gives another
/// tree, it is a vector of those, with one for each array of the result.
template <class Function>
auto jacobian(Function function, Mode mode = Mode::cheaper) {
  return [function = std::move(function), mode]<class Tree>(const Tree& x, const auto&... rest) {
    const auto [variables, y] = detail::record(function, x, rest...);
    std::vector<Tree> trees;
    for (detail::Leaves& blocks : detail::jacobian_blocks(detail::leaves_of(y), variables, mode)) {
      trees.push_back(detail::with_leaves(x, std::move(blocks)));
    }
    if constexpr (std::is_base_of_v<Array, std::decay_t<decltype(y)>>) {
      return std::move(trees[0]);
    } else {
      return trees;
    }
  };
}

/// The Jacobian of the gradient.
template <class Function>
auto hessian(Function function) {
  return jacobian(grad(std::move(function)), Mode::forward);
}

/// `function`, of one tree, with its own derivative: `rule(x, y, dy)` gives dx, and must be linear
/// in dy. It serves both modes, and higher derivatives differentiate it.
template <class Function, class Rule>
auto custom_vjp(Function function, Rule rule) {
  return [function = std::move(function), rule = std::move(rule)]<class Tree>(const Tree& x) {
    using detail::Leaves;
    using detail::with_leaves;
    std::optional<std::decay_t<decltype(function(x))>> model;
    const auto forward = [&](const Leaves& arguments) {
      return detail::leaves_of(model.emplace(function(with_leaves(x, arguments))));
    };
    const auto backward = [&](const Leaves& arguments, const Leaves& y, const Leaves& dy) {
      return detail::leaves_of<Tree>(
          rule(with_leaves(x, arguments), with_leaves(*model, y), with_leaves(*model, dy)));
    };
    Leaves values = detail::with_rule(forward, backward, detail::leaves_of(x));
    return with_leaves(std::move(*model), std::move(values));
  };
}

/// Likewise, but `rule(x, y, dx)` gives dy, and must be linear in dx.
template <class Function, class Rule>
auto custom_jvp(Function function, Rule rule) {
  auto transposed = [rule = std::move(rule)]<class Tree>(const Tree& x, const auto& y,
                                                         const auto& dy) {
    return vjp([&](const Tree& dx) { return rule(x, y, dx); }, x).second(dy);
  };
  return custom_vjp(std::move(function), std::move(transposed));
}

}  // namespace graft
