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

}  // namespace graft::kernel_source
