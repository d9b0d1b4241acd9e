#pragma once

#include <any>
#include <graft/graph/program.hpp>
#include <graft/graph/tree.hpp>
#include <typeinfo>

namespace graft {
namespace detail {

std::vector<Array> evaluate_all(const Runtime& runtime, std::vector<Array> arrays);

/// The arguments of one call, and all about them that a trace can depend on.
struct Invocation {
  const void* type;  ///< Of the arguments: a type_info.
  std::vector<std::int64_t> facts{};
  std::vector<Array> leaves{};
  std::size_t donated = 0;  ///< How many of the first leaves.
};

/// One trace: its program, and its result with the arrays left out.
struct Trace {
  Program program;
  std::any result;
};

/// The traces of one function, the least recently used of which are dropped.
class TraceCache {
 public:
  /// Takes placeholders for the leaves, and returns the result's tree and its leaves.
  using Tracer = std::function<std::pair<std::any, std::vector<Array>>(std::vector<Array>)>;

  explicit TraceCache(Runtime runtime);

  /// Evaluates any lazy leaves, and finds or makes the trace for them.
  std::shared_ptr<const Trace> find(Invocation& invocation, const Tracer& tracer) const;
  static std::vector<Array> run(const Trace& trace, Invocation invocation);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace detail

/// Computes the arrays of a tree now. For work that repeats, `compile` is faster.
template <class Tree>
Tree evaluate(const Runtime& runtime, const Tree& tree) {
  return detail::with_leaves(tree, detail::evaluate_all(runtime, detail::leaves_of(tree)));
}

/// A pure function from trees to a tree, traced and compiled once for each set of dtypes, shapes,
/// strides and plain values among its arguments. What it captures is constant, so pass whatever
/// changes as an Array. Copies share the programs. Callable from many threads.
template <class Function>
class Compiled {
 public:
  Compiled(Runtime runtime, Function function)
      : function_(std::move(function)), traces_(std::move(runtime)) {}

  /// Returns evaluated arrays; inside another compiled or differentiated function, it is inlined.
  template <class... Arguments>
  auto operator()(const Arguments&... arguments) const {
    using Result = std::decay_t<decltype(function_(arguments...))>;
    if (detail::Tracing::is_active()) return Result(function_(arguments...));
    detail::Invocation invocation = describe(arguments...);
    const auto trace = find(invocation, arguments...);
    return detail::with_leaves(std::any_cast<const Result&>(trace->result),
                               detail::TraceCache::run(*trace, std::move(invocation)));
  }

  /// Likewise, but gives up `state`, so that the results can take over its memory:
  /// `state = step.donating(std::move(state), batch)`. Its arrays then hold nothing, even if the
  /// call fails. Copies of them that were made before keep their values.
  template <class State, class... Rest>
    requires(!std::is_reference_v<State> && !std::is_const_v<State>)
  auto donating(State&& state, const Rest&... rest) const {
    using Result = std::decay_t<decltype(function_(state, rest...))>;
    if (detail::Tracing::is_active()) return Result(function_(state, rest...));
    detail::Invocation invocation = describe(state, rest...);
    invocation.donated = detail::leaves_of(state).size();
    const auto trace = find(invocation, state, rest...);
    detail::walk(state, [](Array& leaf) { leaf = {}; }, [](std::int64_t /*fact*/) {});
    return detail::with_leaves(std::any_cast<const Result&>(trace->result),
                               detail::TraceCache::run(*trace, std::move(invocation)));
  }

  /// The program for arguments like these.
  template <class... Arguments>
  Program program(const Arguments&... arguments) const {
    detail::Invocation invocation = describe(arguments...);
    return find(invocation, arguments...)->program;
  }

 private:
  template <class... Arguments>
  static detail::Invocation describe(const Arguments&... arguments) {
    detail::Invocation invocation{&typeid(std::tuple<Arguments...>)};
    const auto all = std::tie(arguments...);
    detail::walk(
        all, [&](const Array& leaf) { invocation.leaves.push_back(leaf); },
        [&](std::int64_t fact) { invocation.facts.push_back(fact); });
    return invocation;
  }

  template <class... Arguments>
  std::shared_ptr<const detail::Trace> find(detail::Invocation& invocation,
                                            const Arguments&... arguments) const {
    const auto tracer = [&](std::vector<Array> placeholders) {
      const detail::Tracing tracing;
      const auto traced =
          detail::with_leaves(std::tuple<Arguments...>(arguments...), std::move(placeholders));
      const auto result = std::apply(function_, traced);
      std::vector<Array> leaves = detail::leaves_of(result);
      std::any hollow = detail::with_leaves(result, std::vector<Array>(leaves.size()));
      return std::pair(std::move(hollow), std::move(leaves));
    };
    return traces_.find(invocation, std::cref(tracer));
  }

  Function function_;
  detail::TraceCache traces_;
};

template <class Function>
Compiled<Function> compile(Runtime runtime, Function function) {
  return {std::move(runtime), std::move(function)};
}

}  // namespace graft
