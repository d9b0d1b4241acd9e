#pragma once

#include <graft/capabilities/reduce.hpp>
#include <optional>

#include "language/expression.hpp"
#include "language/window.hpp"

namespace graft::kernel_source {

/// Each point of `rows` gets the reduction of an expression over the points of `terms`. The spaces
/// move the expression's streams and "result", so the views' own strides are ignored.
struct Folding {
  Reduction reduction;
  Expression expression;
  Space rows, terms;
  View result;                     ///< Of any dtype that the total can be cast to.
  std::string lead;                ///< The input that most is read from.
  std::optional<Bounds> window{};  ///< If given, a term outside it is zero.
};

void plan_fold(Planner& planner, Folding folding);

/// Reduces an expression over each axis on which the result has extent 1.
void plan_reduce(Planner& planner, Reduction reduction, const Expression& expression,
                 const View& result);

/// Adds up dense arrays of the result's shape, each of which lies right after the one before.
void plan_sum_of_parts(Planner& planner, const View& first, std::int64_t parts, const View& result);

}  // namespace graft::kernel_source
