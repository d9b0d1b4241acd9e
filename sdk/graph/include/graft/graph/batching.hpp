// Functions of one member, applied to many. They become operations on whole arrays, and not loops.
#pragma once

#include <graft/graph/tree.hpp>

namespace graft {
namespace detail {

Leaves map_over_first_axis(const LeafFunction& function, const Leaves& arguments);
/// The function takes one index for each axis.
Leaves map_over_indices(const LeafFunction& function, const Shape& shape);

}  // namespace detail

/// A function that applies `function` to each slice of its arguments along their first axis, and
/// stacks the results. Arguments and results are trees. Capture what all the slices share.
template <class Function>
auto vmap(Function function) {
  return [function = std::move(function)]<class... Trees>(const Trees&... arguments) {
    const std::tuple<Trees...> all(arguments...);
    std::optional<std::decay_t<decltype(function(arguments...))>> model;
    const auto on_member = [&](const detail::Leaves& slices) {
      return detail::leaves_of(
          model.emplace(std::apply(function, detail::with_leaves(all, slices))));
    };
    detail::Leaves results = detail::map_over_first_axis(on_member, detail::leaves_of(all));
    return detail::with_leaves(std::move(*model), std::move(results));
  };
}

/// The array whose element (i, j, ...) is `function(i, j, ...)`, where each index is one int64. If
/// the function gives more than one element, or a tree, the extents come before each array's axes.
template <std::size_t Rank, class Function>
auto build(const std::int64_t (&extents)[Rank], const Function& function) {
  using Indices = std::array<Array, Rank>;
  std::optional<std::decay_t<decltype(std::apply(function, Indices{}))>> model;
  const auto on_element = [&](const detail::Leaves& indices) {
    return detail::leaves_of(
        model.emplace(std::apply(function, detail::with_leaves(Indices{}, indices))));
  };
  detail::Leaves results = detail::map_over_indices(on_element, Shape(extents));
  return detail::with_leaves(std::move(*model), std::move(results));
}

}  // namespace graft
