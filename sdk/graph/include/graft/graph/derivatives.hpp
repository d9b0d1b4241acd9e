// Derivatives turn graphs into graphs, so they nest, compile and run on any backend.
#pragma once

#include <graft/graph/tree.hpp>

namespace graft {

/// The same value, which derivatives take for a constant.
Array stop_gradient(const Array& x);

namespace detail {

/// Each array again as a node of its own, so that a derivative with respect to it sees neither what
/// it was computed from nor any other use of the same array.
std::vector<Array> as_variables(std::vector<Array> arrays);

/// The gradient, with respect to each variable, of the sum of each output times its cotangent.
std::vector<Array> pull_back(std::span<const Array> outputs, std::span<const Array> cotangents,
                             std::span<const Array> variables);

/// 1, for a value that has a gradient. Throws for any but one float.
Array unit_cotangent(const Array& value);

}  // namespace detail

/// A function that returns `{value, gradient}`: that of `function`, which gives one float, with
/// respect to its first argument. That may be any tree, and the gradient is a tree like it.
template <class Function>
auto value_and_grad(Function function) {
  return [function = std::move(function)]<class Tree>(const Tree& first, const auto&... rest) {
    const detail::Recording recording;
    const std::vector<Array> variables = detail::as_variables(detail::leaves_of(first));
    const Array value = function(detail::with_leaves(first, variables), rest...);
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

}  // namespace graft
