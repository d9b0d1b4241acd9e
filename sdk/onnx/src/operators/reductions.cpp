#include <limits>

#include "operators/table.hpp"

namespace graft::onnx::detail {
namespace {

using Reduction = Array (*)(const Array&, const Over&, bool);

/// The result has the input's dtype, however wide the sum was.
template <Reduction Function>
Array reduce(const Node& node) {
  const Integers axes = node.listed("axes", 1).value_or(Integers{});
  const Over over = axes.empty() && !node.flag("noop_with_empty_axes") ? Over() : Over(Axes(axes));
  return cast(Function(node[0], over, node.flag("keepdims", true)), node[0].dtype());
}

/// An integer mean is the truncated quotient.
Array average(const Array& x, const Over& over, bool keepdims) {
  if (is_float(x.dtype())) return mean(x, over, keepdims);
  const Array total = sum(x, over, keepdims);
  return total / (x.size() / std::max<std::int64_t>(total.size(), 1));
}

/// The maximum of nothing is the least value that there is, and likewise the minimum.
template <bool Largest>
Array extreme(const Array& x, const Over& over, bool keepdims) {
  if (x.size() > 0) return Largest ? max(x, over, keepdims) : min(x, over, keepdims);
  const double infinity = std::numeric_limits<double>::infinity();
  const Array bound = full(sum(x, over, keepdims).shape(), Largest ? -infinity : infinity);
  return x.dtype() == DType::boolean ? bound > 0 : cast(bound, x.dtype());
}

Array magnitudes(const Array& x, const Over& over, bool keepdims) {
  return sum(abs(x), over, keepdims);
}

Array squares(const Array& x, const Over& over, bool keepdims) {
  return sum(square(x), over, keepdims);
}

Array log_of_sum(const Array& x, const Over& over, bool keepdims) {
  return log(sum(is_float(x.dtype()) ? x : cast(x, DType::f64), over, keepdims));
}

template <Array (*Function)(const Array&, std::int64_t, bool)>
Array position(const Node& node) {
  const Array& x = node[0];
  const std::int64_t axis = node.integer("axis", 0);
  const bool keepdims = node.flag("keepdims", true);
  if (!node.flag("select_last_index")) return Function(x, axis, keepdims);
  return x.extent(axis) - 1 - Function(flip(x, axis), axis, keepdims);
}

template <Array (*Function)(const Array&, std::int64_t), int Neutral>
Array running(const Node& node) {
  const std::int64_t axis = node.known_integer(1);
  const auto turned = [&](const Array& x) { return node.flag("reverse") ? flip(x, axis) : x; };
  Array x = turned(node[0]);
  if (node.flag("exclusive")) {
    Dims before = Dims::filled(x.rank(), 0);
    before[resolve_axis(axis, x.rank())] = 1;
    x = slice(pad(x, before, Dims::filled(x.rank(), 0), Neutral), axis, {0, x.extent(axis)});
  }
  return cast(turned(Function(x, axis)), x.dtype());
}

/// Always sorted, which is one of the orders that `sorted = 0` allows.
Values top(const Node& node) {
  const Integers k = node.listed("k", 1).value_or(Integers{});
  expect(k.size() == 1, "k must be one number");
  const Top best = top_k(node[0], k[0], node.integer("axis", -1), node.flag("largest", true));
  return {best.values, best.positions};
}

constexpr std::string_view kOver = "axes keepdims noop_with_empty_axes";

constexpr Operator kOperators[] = {
    {"ArgMax", 1, position<argmax>, "axis keepdims select_last_index"},
    {"ArgMin", 1, position<argmin>, "axis keepdims select_last_index"},
    {"CumProd", 2, running<cumprod, 1>, "exclusive reverse"},
    {"CumSum", 2, running<cumsum, 0>, "exclusive reverse"},
    {"ReduceL1", {1, 2}, reduce<magnitudes>, kOver},
    {"ReduceL2", {1, 2}, reduce<norm>, kOver},
    {"ReduceLogSum", {1, 2}, reduce<log_of_sum>, kOver},
    {"ReduceLogSumExp", {1, 2}, reduce<logsumexp>, kOver},
    {"ReduceMax", {1, 2}, reduce<extreme<true>>, kOver},
    {"ReduceMean", {1, 2}, reduce<average>, kOver},
    {"ReduceMin", {1, 2}, reduce<extreme<false>>, kOver},
    {"ReduceProd", {1, 2}, reduce<prod>, kOver},
    {"ReduceSum", {1, 2}, reduce<sum>, kOver},
    {"ReduceSumSquare", {1, 2}, reduce<squares>, kOver},
    {"TopK", {1, 2}, top, "axis k largest sorted", 2},
};

}  // namespace

Family reductions() { return {"Reductions", kOperators}; }

}  // namespace graft::onnx::detail
