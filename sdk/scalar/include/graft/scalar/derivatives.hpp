// Derivatives of generic functions. They nest: give the inner one the outer one's numbers.
#pragma once

#include <graft/scalar/dual.hpp>
#include <graft/scalar/variables.hpp>
#include <string>

namespace graft::scalar {
namespace detail {

[[noreturn]] inline void refuse_size(const char* caller, const char* name, std::size_t size,
                                     std::size_t inputs) {
  throw std::invalid_argument(std::string("scalar::") + caller + ": x has " +
                              std::to_string(inputs) + " elements and " + name + " has " +
                              std::to_string(size) + "; they must have the same number");
}

/// Out of line, and through memory: a value that lives across the calls that follow is kept on the
/// stack for all its life, which doubles the latency of the loop that computes it.
template <class Function, class T>
[[gnu::noinline]] void call_apart(Function&& f, Variables<T> variables, Active<T>& result) {
  result = std::forward<Function>(f)(variables);
}

/// What a derivative at a point of this type is computed in. Integers become doubles.
template <Scalar T>
using Real = std::conditional_t<std::is_integral_v<T>, double, T>;

template <class Range>
using RealOf = Real<std::iter_value_t<decltype(std::ranges::begin(std::declval<Range&>()))>>;

/// Each element of `x` moving along that of `direction`.
template <class Number>
std::vector<Number> duals_of(const char* caller, const auto& x, const auto& direction) {
  const std::size_t size = std::ranges::size(x);
  const std::size_t given = std::ranges::size(direction);
  if (given != size) refuse_size(caller, "the direction", given, size);
  std::vector<Number> duals;
  duals.reserve(size);
  auto tangent = std::ranges::begin(direction);
  for (const auto& value : x) {
    duals.emplace_back(value, *tangent++);
  }
  return duals;
}

}  // namespace detail

/// Reverse mode. Calls `f` once with Variables<T>, fills `gradient`, and returns the value.
/// `gradient` may be `x` itself, and is untouched if `f` throws.
template <Scalar T = double, class Function>
T grad(Function&& f, std::type_identity_t<std::span<const T>> x,
       std::type_identity_t<std::span<T>> gradient) {
  if (gradient.size() != x.size()) {
    detail::refuse_size("grad", "the gradient", gradient.size(), x.size());
  }
  detail::Recording<T> recording(x.size());
  const Variables<T> variables({x.data(), recording.first_input()}, x.size());
  Active<T> result;
  detail::call_apart(std::forward<Function>(f), variables, result);
  recording.sweep(result.id(), gradient);
  return result.value();
}

/// Likewise for any range, of plain or differentiable numbers: gives `{value, vector}`.
template <class Function, class Range, class T = detail::RealOf<const Range>>
std::pair<T, std::vector<T>> value_and_grad(Function&& f, const Range& x) {
  std::vector<T> numbers(std::ranges::begin(x), std::ranges::end(x));
  const T value = grad<T>(std::forward<Function>(f), numbers, numbers);
  return {value, std::move(numbers)};
}

/// Forward mode: the derivative of a function of one number.
template <class Function, Scalar X, class T = detail::Real<X>>
T derivative(Function&& f, const X& x) {
  using Number = Dual<T, std::decay_t<Function>>;
  const Number y = std::forward<Function>(f)(Number(x, 1));
  return y.tangent();
}

/// Forward mode: calls `f` with a span of duals, and gives `{value, derivative along direction}`.
template <class Function, class Range, class Direction,
          class T = Common<detail::RealOf<const Range>, detail::RealOf<const Direction>>>
std::pair<T, T> jvp(Function&& f, const Range& x, const Direction& direction) {
  using Number = Dual<T, std::decay_t<Function>>;
  const std::vector<Number> duals = detail::duals_of<Number>("jvp", x, direction);
  std::span<const Number> arguments = duals;
  const Number y = std::forward<Function>(f)(arguments);
  return {y.value(), y.tangent()};
}

/// The Hessian times `direction`, by forward mode over reverse.
template <class Function, class Range, class Direction,
          class T = Common<detail::RealOf<const Range>, detail::RealOf<const Direction>>>
std::vector<T> hvp(Function&& f, const Range& x, const Direction& direction) {
  // One tag serves all functions, so that they share a tape. The duals never reach `f` bare.
  using Number = Dual<T, Variables<T>>;
  std::vector<Number> duals = detail::duals_of<Number>("hvp", x, direction);
  grad<Number>(std::forward<Function>(f), duals, duals);
  std::vector<T> product;
  product.reserve(duals.size());
  for (const Number& slope : duals) {
    product.push_back(slope.tangent());
  }
  return product;
}

/// Frees what this thread keeps from its gradients over `T` for the next. Its end does so too.
template <Scalar T = double>
void release_tapes() {
  detail::Recording<T>::release_spare_tapes();
}

}  // namespace graft::scalar
