#include <algorithm>
#include <graft/capabilities/reduce.hpp>
#include <graft/graph/elementwise.hpp>
#include <graft/graph/reductions.hpp>
#include <graft/graph/views.hpp>

#include "operations/elementwise.hpp"
#include "operations/scans.hpp"
#include "transforms/batching.hpp"

namespace graft {
namespace {

std::string name_of(Reduction reduction) {
  constexpr const char* kNames[] = {"sum", "product", "min", "max", "argmin", "argmax"};
  return kNames[static_cast<std::size_t>(reduction) - GRAFT_REDUCE_SUM];
}

/// For each element, the product of the rest along these axes. Dividing would fail at a zero.
Array product_of_others(const Array& x, const Axes& axes) {
  Array others = ones_like(x);
  Array reduced = x;
  for (const std::int64_t axis : axes) {
    others = others * detail::product_before(reduced, axis) *
             flip(detail::product_before(flip(reduced, axis), axis), axis);
    reduced = prod(reduced, axis, true);
  }
  return others;
}

/// Leaves the reduced axes, with extent 1.
class ReduceOperation final : public detail::TakesPrologue {
 public:
  ReduceOperation(Reduction reduction, const Axes& axes) : reduction_(reduction), axes_(axes) {}

  std::string name() const override { return name_of(reduction_); }
  std::string attributes() const override { return to_string(axes_); }
  std::string details() const override { return "axes " + to_string(axes_); }

  AnyProblem problem_with(const MapProgram& prologue,
                          std::vector<Operand> operands) const override {
    return AnyProblem::of<Reduce>(Reduce::over(reduction_, axes_, prologue), std::move(operands));
  }

  Array pull_back(const Array& y, const Array& dy, std::size_t /*input*/) const override {
    const Array& x = detail::input_of(y, 0);
    if (reduction_ == Reduction::sum) return broadcast_to(dy, x.shape());
    if (reduction_ == Reduction::product) return dy * product_of_others(x, axes_);
    // Elements that tie for the extreme share its gradient.
    const Array chosen = cast(x == y, x.dtype());
    return chosen * (dy / sum(chosen, axes_, true));
  }

  Array batched(const Array& y, const detail::Batched& batch) const override {
    Axes axes = axes_;
    std::ranges::transform(axes, axes.begin(), detail::behind_batch);
    return detail::over_batch(std::make_shared<ReduceOperation>(reduction_, axes), y, batch);
  }

 private:
  Reduction reduction_;
  Axes axes_;
};

/// In ascending order, counting from the start.
Axes resolved(const Over& over, std::size_t rank) {
  Axes axes = over.axes.value_or(Dims::iota(rank));
  for (std::int64_t& axis : axes) {
    axis = static_cast<std::int64_t>(resolve_axis(axis, rank));
  }
  std::ranges::stable_sort(axes);
  expect(std::ranges::adjacent_find(axes) == axes.end(), "an axis is named twice");
  return axes;
}

Array reduce(Reduction reduction, const Array& input, const Over& over, bool keepdims) {
  return detail::checked(name_of(reduction), {input}, [&] {
    Array x = detail::widened(input);
    const Axes axes = resolved(over, x.rank());
    if (axes.empty()) return x;
    const Reduce::Params params = Reduce::over(reduction, axes, {});
    const Array y = detail::make_array(std::make_shared<ReduceOperation>(reduction, axes), {x},
                                       gives_position(reduction) ? DType::i64 : x.dtype(),
                                       Reduce::output_shape(params, x.shape()));
    Shape kept;
    for (std::size_t axis = 0; axis < x.rank(); ++axis) {
      if (keepdims || !Reduce::reduces(params, axis)) kept.push_back(y.shape()[axis]);
    }
    return reshape(y, kept);
  });
}

}  // namespace

Array detail::summable(const Array& x) {
  return is_float(x.dtype()) || x.dtype() == DType::u64 ? x : cast(x, DType::i64);
}

Array sum(const Array& x, const Over& over, bool keepdims) {
  return reduce(Reduction::sum, detail::summable(x), over, keepdims);
}

Array prod(const Array& x, const Over& over, bool keepdims) {
  return reduce(Reduction::product, detail::summable(x), over, keepdims);
}

Array mean(const Array& x, const Over& over, bool keepdims) {
  const Array total = sum(is_float(x.dtype()) ? x : cast(x, DType::f64), over, keepdims);
  return total / (x.size() / std::max<std::int64_t>(total.size(), 1));
}

Array min(const Array& x, const Over& over, bool keepdims) {
  return reduce(Reduction::min, x, over, keepdims);
}

Array max(const Array& x, const Over& over, bool keepdims) {
  return reduce(Reduction::max, x, over, keepdims);
}

Array argmin(const Array& x, std::int64_t axis, bool keepdims) {
  return reduce(Reduction::argmin, x, axis, keepdims);
}

Array argmax(const Array& x, std::int64_t axis, bool keepdims) {
  return reduce(Reduction::argmax, x, axis, keepdims);
}

}  // namespace graft
