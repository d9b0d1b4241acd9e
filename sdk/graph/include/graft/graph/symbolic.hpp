// A function as a formula: traced once, simplified, and tied to no backend.
#pragma once

#include <graft/graph/tree.hpp>

namespace graft {
namespace detail {

/// A simplified graph from some parameters to some results.
class Formula {
 public:
  /// Traces the function on arguments with the examples' dtypes and shapes.
  Formula(const LeafFunction& function, const Leaves& examples);

  Leaves operator()(const Leaves& arguments) const;
  std::string text() const;
  std::size_t operation_count() const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace detail

/// What `symbolic` gives. Copies share the formula. Callable from many threads.
template <class Result, class... Arguments>
class Symbolic {
 public:
  template <class Function>
  explicit Symbolic(const Function& function, const Arguments&... examples)
      : facts_(detail::facts_of(std::tie(examples...))),
        formula_(
            [&](const detail::Leaves& leaves) {
              const auto traced =
                  detail::with_leaves(std::tuple<Arguments...>(examples...), leaves);
              detail::Leaves results =
                  detail::leaves_of(model_.emplace(std::apply(function, traced)));
              model_ = detail::with_leaves(std::move(*model_), detail::Leaves(results.size()));
              return results;
            },
            detail::leaves_of(std::tie(examples...))) {}

  /// The formula's lazy result, to evaluate, compile or differentiate. The arguments need the
  /// examples' dtypes, shapes and plain values.
  Result operator()(const Arguments&... arguments) const {
    const auto all = std::tie(arguments...);
    detail::expect_same_structure("symbolic", facts_, detail::facts_of(all));
    return detail::with_leaves(*model_, formula_(detail::leaves_of(all)));
  }

  /// How many operations are left after simplifying. A loop counts as one, and so does each result.
  std::size_t operation_count() const { return formula_.operation_count(); }

  /// The formula, with a name for each term that is used more than once.
  friend std::string to_string(const Symbolic& symbolic) { return symbolic.formula_.text(); }

 private:
  std::vector<std::int64_t> facts_;
  std::optional<Result> model_;  ///< With the arrays left out.
  detail::Formula formula_;
};

/// Traces a function of trees once, such as `grad(f)`, for arguments like the examples.
template <class Function, class... Arguments>
auto symbolic(const Function& function, const Arguments&... examples) {
  return Symbolic<std::decay_t<decltype(function(examples...))>, Arguments...>(function,
                                                                               examples...);
}

}  // namespace graft
