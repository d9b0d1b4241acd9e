#include "control/branch.hpp"

#include <graft/graph/control.hpp>
#include <graft/graph/derivatives.hpp>
#include <graft/graph/elementwise.hpp>
#include <graft/graph/views.hpp>

#include "transforms/batching.hpp"
#include "transforms/reverse.hpp"

namespace graft::detail {
namespace {

/// `side(truth)` gives either side's arrays. If it makes them from an `earlier` body, it reuses the
/// work there that needs no argument, and that too must stay within its side.
Arrays choose(const Array& predicate, const Body* earlier,
              const std::function<Arrays(bool truth)>& side) {
  const Tracing tracing;
  const std::uint64_t start = next_serial();
  const Arrays first = side(true);
  const Arrays second = side(false);
  expect_alike("cond", "the result for false", "that for true", second, first);
  auto [body, inputs] = close_since(start, {}, chained(first, second), earlier);
  inputs.push_back(reshape(predicate, {}));
  return make_results(make_compound(std::make_shared<Branch>(std::move(body)), inputs), first);
}

Arrays arguments_of(const Arrays& inputs) { return {inputs.begin(), inputs.end() - 1}; }

/// Each member of a batch from `a` or from `b`, as its own predicate says.
Array by_member(const Array& predicates, const Array& a, const Array& b) {
  const Shape column = joined({a.extent(0)}, Dims::filled(a.rank() - 1, 1));
  return cast(where(reshape(predicates, column), a, b), a.dtype());
}

}  // namespace

Leaves branch(const Array& predicate, const std::function<Leaves()>& if_true,
              const std::function<Leaves()>& if_false) {
  if (predicate.dtype() != DType::boolean || predicate.size() != 1) {
    throw ShapeError("cond: the predicate must be one bool, not " + to_string(predicate) +
                     "; to choose element by element, use where()");
  }
  return choose(predicate, nullptr, [&](bool truth) { return truth ? if_true() : if_false(); });
}

std::vector<bool> Branch::reads(const Arrays& results) const {
  std::vector<bool> read = body.parameters_behind(
      chained(picked_by(results, side(true)), picked_by(results, side(false))));
  read.push_back(true);
  return read;
}

Arrays Branch::restricted(const Arrays& results, const Arrays& inputs) const {
  return choose(inputs.back(), &body, [&](bool truth) {
    return body.apply(picked_by(results, side(truth)), arguments_of(inputs));
  });
}

// The chosen side is computed again, so that neither has to make up values for the other's use.
Arrays Branch::pull_back_all(const Arrays& results, const Arrays& cotangents,
                             const std::vector<bool>& wanted) const {
  const Arrays& inputs = inputs_behind(results);
  const Arrays gradients = choose(inputs.back(), &body, [&](bool truth) {
    Arrays arguments = arguments_of(inputs);
    const Arrays variables = make_variables_among(arguments, wanted);
    return detail::pull_back(body.apply(picked_by(results, side(truth)), arguments), cotangents,
                             variables);
  });
  return scattered_over(gradients, wanted);
}

Arrays Branch::batched_all(const Arrays& results, const Batched& batch) const {
  const Array& predicate = batch.arrays.back();
  const bool runs_both = batch.varies.back();
  const auto batched_side = [&](bool truth) {
    Batched arguments{batch.size, arguments_of(batch.arrays), batch.varies};
    for (std::size_t i = 0; runs_both && i < arguments.arrays.size(); ++i) {
      if (!is_float(batch.arrays[i].dtype()) || (batch.arrays[i].node().marks & kVariable) == 0)
        continue;
      // No gradient, and so no NaN, comes back from a member that did not choose this side.
      const Array all = batch.spread(i);
      arguments.arrays[i] = by_member(truth ? predicate : ~predicate, all, stop_gradient(all));
      arguments.varies[i] = true;
    }
    return batched_graph(picked_by(results, side(truth)), body.parameters(), arguments).spread();
  };
  if (!runs_both) return choose(predicate, &body, batched_side);
  Arrays chosen = batched_side(true);
  const Arrays others = batched_side(false);
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    chosen[i] = by_member(predicate, chosen[i], others[i]);
  }
  return chosen;
}

}  // namespace graft::detail
