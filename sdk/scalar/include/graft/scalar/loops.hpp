// Loops over any kind of number. Within `grad`, each is one entry of the tape.
//
// The state, an element or an output may be a number, or a std::array, pair or tuple of them. The
// body is generic, and runs exactly once for each element, in order. It may capture active values.
#pragma once

#include <graft/scalar/loop_recorder.hpp>

namespace graft::scalar {

/// The end of the range at which a loop starts.
enum class From { first, last };

/// A body that takes `parameters` for its third argument. That is faster than capturing them, since
/// their derivatives then stay off the tape.
template <class Parameters, class Body>
struct WithParameters {
  Parameters parameters;
  Body body;
};
template <class Parameters, class Body>
WithParameters(Parameters, Body) -> WithParameters<Parameters, Body>;

namespace detail {

template <class Number>
inline constexpr bool kIsActive = false;
template <class T>
inline constexpr bool kIsActive<Active<T>> = true;

struct NoParameters {};

template <class Body>
WithParameters<NoParameters, Body> with_parameters(Body body) {
  return {{}, std::move(body)};
}
template <class Parameters, class Body>
WithParameters<Parameters, Body> with_parameters(WithParameters<Parameters, Body> given) {
  return given;
}

/// A body and the elements that it has yet to see. Without `kOutputs` it returns only the state.
template <bool kOutputs, class Given, class Iterator>
struct Loop : Given {
  using Body = decltype(Given::body);
  using Parameters = decltype(Given::parameters);
  using Element = std::iter_value_t<Iterator>;
  static constexpr bool kHasParameters = !std::is_same_v<Parameters, NoParameters>;

  template <class State, class X, class Shared>
  static constexpr bool kTakes =
      std::conditional_t<kHasParameters, std::is_invocable<Body&, State, const X&, const Shared&>,
                         std::is_invocable<Body&, State, const X&>>::value;

  Iterator position;
  std::size_t length;
  bool backwards;

  decltype(auto) next() { return *(backwards ? --position : position++); }

  /// clang's `flatten` reaches only one call down, so each level on the way to the body has it.
  [[gnu::flatten]] auto call(auto state, const auto& element, [[maybe_unused]] const auto& shared) {
    if constexpr (kHasParameters) {
      return this->body(std::move(state), element, shared);
    } else {
      return this->body(std::move(state), element);
    }
  }

  /// The next state and the output.
  [[gnu::flatten]] auto step(auto state, const auto& element, const auto& shared) {
    if constexpr (kOutputs) {
      auto [next_state, output] = call(std::move(state), element, shared);
      return std::pair(std::move(next_state), std::move(output));
    } else {
      return std::pair(call(std::move(state), element, shared), std::tuple());
    }
  }
};

template <bool kOutputs, class Given, class Range>
auto make_loop(Given given, Range& xs, From from) {
  static_assert(std::ranges::bidirectional_range<Range>, "a loop needs a bidirectional range");
  const auto length = std::ranges::distance(xs);
  const auto start = std::ranges::next(std::ranges::begin(xs), from == From::last ? length : 0);
  return Loop<kOutputs, Given, std::remove_const_t<decltype(start)>>{
      std::move(given), start, static_cast<std::size_t>(length), from == From::last};
}

/// The first state in the type of number that the loop computes with. If it is given only plain
/// ones, the body's result tells, since the body may capture others.
template <class Loop, class State>
auto first_state(Loop& loop, const State& init) {
  using Given = NumberIn<State, typename Loop::Element, typename Loop::Parameters>;
  if constexpr (Differentiable<Given>) {
    return promote<Given>(init);
  } else {
    using Next = decltype(loop.step(init, loop.next(), loop.parameters).first);
    return promote<NumberIn<State, Next>>(init);
  }
}

/// Gives `emit` each output, and returns the last state.
template <class Loop, class State>
State run_loop(Loop& loop, State state, auto emit) {
  using Number = NumberIn<State>;
  if constexpr (kIsActive<Number>) {
    using T = Number::DifferentiableValue;
    if constexpr (LoopRecorder<T, Loop, State>::applies()) {
      if (loop.length > 0 && Recording<T>::current() != nullptr) {
        return LoopRecorder<T, Loop, State>::run(loop, state, emit);
      }
    }
  }
  for (std::size_t step = 0; step < loop.length; ++step) {
    auto results = loop.step(std::move(state), loop.next(), loop.parameters);
    if constexpr (Differentiable<Number>) {
      state = promote<Number>(results.first);
    } else {
      state = std::move(results.first);
    }
    emit(std::move(results.second));
  }
  return state;
}

}  // namespace detail

/// The last state of `state = body(state, x)` for each `x`. Every number in `init` takes on the
/// type that the loop computes with.
template <class Body, class State, class Range>
auto fold(Body body, const State& init, Range&& xs, From from = From::first) {
  auto loop = detail::make_loop<false>(detail::with_parameters(std::move(body)), xs, from);
  auto state = detail::first_state(loop, init);
  return detail::run_loop(loop, std::move(state), [](std::tuple<> /*none*/) {});
}

/// Likewise for a body that gives `{state, output}`. Returns the last state and a vector with each
/// output in its element's place.
template <class Body, class State, class Range>
auto map_accum(Body body, const State& init, Range&& xs, From from = From::first) {
  auto loop = detail::make_loop<true>(detail::with_parameters(std::move(body)), xs, from);
  auto state = detail::first_state(loop, init);
  using Output = decltype(loop.step(state, loop.next(), loop.parameters).second);
  std::vector<Output> outputs;
  outputs.reserve(loop.length);
  if constexpr (!std::is_same_v<Output, bool>) {
    detail::prefer_huge_pages(outputs.data(), loop.length * sizeof(Output));
  }
  const auto keep = [&](Output output) { outputs.push_back(std::move(output)); };
  state = detail::run_loop(loop, std::move(state), keep);
  if (from == From::last) std::reverse(outputs.begin(), outputs.end());
  return std::pair(std::move(state), std::move(outputs));
}

}  // namespace graft::scalar
