// Loops and branches as operations of the graph. A body is traced once, so the graph does not grow
// with the length. It may capture any array, and derivatives reach what it captures.
#pragma once

#include <graft/graph/tree.hpp>

namespace graft {

/// The end of its inputs at which a loop starts. Output i belongs to input i either way.
enum class From { first, last };

namespace detail {

/// Takes the carries and one slice of each input, and gives the next carries and the outputs.
using LoopBody = std::function<std::pair<Leaves, Leaves>(Leaves carries, Leaves slices)>;

/// The last carries and the stacked outputs. `name` is for messages.
std::pair<Leaves, Leaves> loop(std::string_view name, const LoopBody& body, const Leaves& carries,
                               const Leaves& inputs, From from);

/// The arrays of `if_true` or those of `if_false`, computing only the ones that are chosen.
Leaves branch(const Array& predicate, const std::function<Leaves()>& if_true,
              const std::function<Leaves()>& if_false);

template <class Body, class Carry, class Inputs>
auto accumulate(std::string_view name, const Body& body, const Carry& initial, const Inputs& inputs,
                From from) {
  using Outputs = std::tuple_element_t<1, std::decay_t<decltype(body(initial, inputs))>>;
  std::optional<Outputs> outputs;
  const auto on_leaves = [&](Leaves carries, Leaves slices) {
    auto [next, output] =
        body(with_leaves(initial, std::move(carries)), with_leaves(inputs, std::move(slices)));
    expect_same_structure(name, facts_of(initial), facts_of<Carry>(next));
    return std::pair(leaves_of<Carry>(next), leaves_of(outputs.emplace(std::move(output))));
  };
  auto [last, stacked] = loop(name, on_leaves, leaves_of(initial), leaves_of(inputs), from);
  return std::pair(with_leaves(initial, std::move(last)),
                   with_leaves(std::move(*outputs), std::move(stacked)));
}

}  // namespace detail

/// Runs `{carry, output} = body(carry, slice)` for each slice of `inputs` along their first axis,
/// and returns the last carry and the outputs, stacked along a new first axis. All three are trees,
/// and the body must keep the carry's dtypes and shapes. To count steps, pass `arange(count)`.
template <class Body, class Carry, class Inputs>
auto map_accum(const Body& body, const Carry& initial, const Inputs& inputs,
               From from = From::first) {
  return detail::accumulate("map_accum", body, initial, inputs, from);
}

/// Runs `carry = body(carry, slice)` for each slice of `inputs`, and returns the last carry.
template <class Body, class Carry, class Inputs>
Carry fold(const Body& body, const Carry& initial, const Inputs& inputs, From from = From::first) {
  const auto step = [&](const Carry& carry, const Inputs& slice) {
    return std::pair<Carry, std::tuple<>>(body(carry, slice), {});
  };
  return detail::accumulate("fold", step, initial, inputs, from).first;
}

/// Like `fold`, but returns the carry after each slice, stacked along a new first axis.
template <class Body, class Carry, class Inputs>
Carry scan(const Body& body, const Carry& initial, const Inputs& inputs, From from = From::first) {
  const auto step = [&](const Carry& carry, const Inputs& slice) {
    const Carry next = body(carry, slice);
    return std::pair(next, next);
  };
  return detail::accumulate("scan", step, initial, inputs, from).second;
}

/// `if_true(operands...)` or `if_false(operands...)`, as one bool says. Both are traced and must
/// give trees that are alike, but only one runs, so a NaN in the other spoils no gradient.
template <class IfTrue, class IfFalse, class... Operands>
auto cond(const Array& predicate, const IfTrue& if_true, const IfFalse& if_false,
          const Operands&... operands) {
  using Result = std::decay_t<decltype(if_true(operands...))>;
  std::optional<Result> model;
  const auto first = [&] { return detail::leaves_of(model.emplace(if_true(operands...))); };
  const auto second = [&] {
    const Result result = if_false(operands...);
    detail::expect_same_structure("cond", detail::facts_of(*model), detail::facts_of(result));
    return detail::leaves_of(result);
  };
  detail::Leaves chosen = detail::branch(predicate, first, second);
  return detail::with_leaves(std::move(*model), std::move(chosen));
}

}  // namespace graft
