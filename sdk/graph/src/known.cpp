// Shape arithmetic is a few numbers at a time, and a kernel for each would cost far more than the
// work. Whatever is unusual, such as overflow, is left to a backend.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <graft/capabilities/indexing.hpp>
#include <graft/capabilities/reduce.hpp>
#include <graft/graph/known.hpp>
#include <limits>
#include <numeric>
#include <ranges>
#include <unordered_map>

#include "operations/elementwise.hpp"

namespace graft {
namespace {

/// Holds every element of any dtype, as in `Number`.
using Real = long double;
using Reals = std::vector<Real>;

// Elements computed for one value: a millisecond or so.
constexpr std::int64_t kMostWork = 1 << 16;

Reals reals_of(const Tensor& tensor) {
  return visit_dtype(tensor.dtype(), [&]<class T>(std::type_identity<T>) {
    Reals reals;
    for (const T value : tensor.to_vector<T>()) {
      reals.push_back(static_cast<std::conditional_t<std::is_class_v<T>, float, Real>>(value));
    }
    return reals;
  });
}

/// Holds nothing if an integer is out of range.
Tensor tensor_of(const Reals& reals, const Array& like) {
  return visit_dtype(like.dtype(), [&]<class T>(std::type_identity<T>) {
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      const auto fits = [](Real value) {
        return value >= std::numeric_limits<T>::min() && value <= std::numeric_limits<T>::max();
      };
      if (!std::ranges::all_of(reals, fits)) return Tensor();
    }
    Tensor tensor(like.dtype(), like.shape());
    std::ranges::transform(reals, tensor.overwrite<T>().begin(), [](Real value) {
      return static_cast<T>(
          static_cast<std::conditional_t<std::is_class_v<T>, float, Real>>(value));
    });
    return tensor;
  });
}

std::optional<Real> apply(Opcode opcode, DType dtype, const std::array<Real, 3>& operands) {
  const auto [a, b, c] = operands;
  const bool logic = dtype == DType::boolean;
  // clang-format off
  switch (opcode) {
    case Opcode::cast: return a;
    case Opcode::where: return a != 0 ? b : c;
    case Opcode::negate: return -a;
    case Opcode::abs: return std::abs(a);
    case Opcode::add: return a + b;
    case Opcode::subtract: return a - b;
    case Opcode::multiply: return a * b;
    case Opcode::divide: return is_float(dtype) ? a / b : (a - std::fmod(a, b)) / b;
    case Opcode::minimum: return a < b || std::isnan(a) ? a : b;
    case Opcode::maximum: return a > b || std::isnan(a) ? a : b;
    case Opcode::floor: return std::floor(a);
    case Opcode::sqrt: return std::sqrt(a);
    case Opcode::pow: return std::pow(a, b);
    case Opcode::equal: return a == b;
    case Opcode::not_equal: return a != b;
    case Opcode::less: return a < b;
    case Opcode::less_equal: return a <= b;
    case Opcode::bit_and: return logic ? std::optional(a * b) : std::nullopt;
    case Opcode::bit_or: return logic ? std::optional(a + b) : std::nullopt;
    case Opcode::bit_not: return logic ? std::optional(1 - a) : std::nullopt;
    default: return std::nullopt;
  }
  // clang-format on
}

Tensor mapped(const detail::Elementwise& operation, const Array& y, std::span<const Reals> inputs) {
  Reals result(y.size());
  if (operation.opcode == Opcode::index) {
    std::ranges::iota(result, 0);
  } else if (operation.opcode == Opcode::constant) {
    const graft_immediate value = operation.immediate;
    std::ranges::fill(result, is_float(y.dtype()) ? value.real : static_cast<Real>(value.integer));
  } else {
    for (std::size_t i = 0; i < result.size(); ++i) {
      std::array<Real, 3> operands{};
      std::ranges::transform(inputs, operands.begin(), [&](const Reals& all) { return all[i]; });
      const std::optional<Real> value = apply(operation.opcode, y.dtype(), operands);
      if (!value) return {};
      result[i] = *value;
    }
  }
  return tensor_of(result, y);
}

Tensor assembled(const detail::Assembly& operation, const Array& y, std::span<const Reals> inputs) {
  Reals result(y.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const View part = operation.part({Layout::dense(y.dtype(), y.shape())}, i);
    auto next = inputs[i].begin();
    for_each_offset(part, [&](std::int64_t offset) { result[part.offset + offset] = *next++; });
  }
  return tensor_of(result, y);
}

Tensor gathered(const Gather::Params& params, const Array& y, std::span<const Reals> inputs) {
  Layout table = Layout::dense(y.dtype(), detail::input_of(y, 0).shape());
  const std::size_t axis = resolve_axis(params.axis, y.rank());
  const std::int64_t extent = std::exchange(table.shape[axis], y.shape()[axis]);
  const std::int64_t stride = std::exchange(table.strides[axis], 0);
  Reals result;
  for_each_offset(table, [&](std::int64_t offset) {
    const auto index = static_cast<std::int64_t>(inputs[1][result.size()]);
    const bool inside = index >= -extent && index < extent;
    result.push_back(inside ? inputs[0][offset + (index + extent) % extent * stride] : 0);
  });
  return tensor_of(result, y);
}

/// Only of everything to one number, as when a shape's extents are multiplied.
Tensor reduced(const Reduce::Params& params, const Array& y, const Reals& x) {
  constexpr Opcode kSteps[] = {Opcode::add, Opcode::multiply, Opcode::minimum, Opcode::maximum};
  if (y.size() != 1 || x.empty() || gives_position(Reduction{params.reduction})) return {};
  const auto step = [&](Real a, Real b) {
    return apply(kSteps[params.reduction - GRAFT_REDUCE_SUM], y.dtype(), {a, b}).value();
  };
  return tensor_of({std::ranges::fold_left_first(x, step).value()}, y);
}

template <class C>
std::optional<typename C::Params> params_if(const AnyProblem& problem) {
  if (problem.capability().id != C::id) return std::nullopt;
  typename C::Params params{};
  std::memcpy(&params, problem.params().data(), problem.params().size());
  return params;
}

Tensor computed(const Array& y, std::span<const Tensor> tensors) {
  using detail::operation_of;
  if (const auto* rearrangement = operation_of<detail::Rearrangement>(y)) {
    Tensor x = tensors[0];
    if (!rearrangement->apply(x.layout(), y.shape())) x = x.clone();
    return x.view(rearrangement->apply(x.layout(), y.shape()).value());
  }
  const std::vector inputs(std::from_range, tensors | std::views::transform(reals_of));
  if (const auto* map = operation_of<detail::Elementwise>(y)) return mapped(*map, y, inputs);
  if (const auto* join = operation_of<detail::Assembly>(y)) return assembled(*join, y, inputs);
  const auto* computation = operation_of<detail::Computation>(y);
  if (!computation) return {};

  std::vector operands(std::from_range, tensors | std::views::transform(&Tensor::operand));
  operands.emplace_back(Layout::dense(y.dtype(), y.shape()));
  const AnyProblem problem = computation->problem(std::move(operands));
  if (const auto params = params_if<Gather>(problem)) return gathered(*params, y, inputs);
  if (const auto params = params_if<Reduce>(problem)) return reduced(*params, y, inputs[0]);
  return {};
}

}  // namespace

Array known_value(const Array& x) {
  if (x.is_evaluated()) return x;
  if (x.node().marks != 0) return {};
  std::unordered_map<const detail::Node*, Tensor> values;
  std::int64_t work = 0;
  for (const Array& array : detail::in_dependency_order({&x, 1})) {
    std::vector<Tensor> inputs;
    work += array.size();
    for (const Array& input : array.node().inputs) {
      work += inputs.emplace_back(values.at(&input.node())).size();
    }
    if (work > kMostWork) return {};
    Tensor value = array.is_evaluated() ? array.tensor() : computed(array, inputs);
    if (!value) return {};
    values.emplace(&array.node(), std::move(value));
  }
  return Array(values.at(&x.node()).clone());
}

std::vector<Array> placeholders_behind(const Array& x) {
  std::vector<Array> found = detail::in_dependency_order({&x, 1});
  std::erase_if(found, [](const Array& array) {
    return detail::operation_of<detail::Placeholder>(array) == nullptr;
  });
  return found;
}

}  // namespace graft
