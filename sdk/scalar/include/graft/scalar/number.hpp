// What the kinds of number have in common, and what lets one formula serve them and `double` too.
#pragma once

#include <cmath>
#include <concepts>
#include <limits>
#include <type_traits>

namespace graft::scalar {

/// A built-in number.
template <class T>
concept Plain = std::is_arithmetic_v<T>;

/// A number that carries derivatives. Its `value()` is plain, or differentiable in turn.
template <class T>
concept Differentiable = requires { typename T::DifferentiableValue; };

template <class T>
concept Scalar = Plain<T> || Differentiable<T>;

/// The type of `a + b`, if one of the two can stand for a constant of the other's type. Numbers
/// that belong to unrelated derivatives have none, so that mixing them does not compile.
template <Scalar A, Scalar B>
using Common = std::common_type_t<A, B>;

template <class A, class B>
concept Mixable = (Differentiable<A> || Differentiable<B>) && requires { typename Common<A, B>; };

/// The plain value, which every derivative takes for a constant. There is no other conversion.
constexpr auto value_of(const Scalar auto& x) {
  if constexpr (Plain<std::remove_cvref_t<decltype(x)>>) {
    return x;
  } else {
    return value_of(x.value());
  }
}

// With these, `scalar::exp(x)` serves plain numbers too.
// NOLINTBEGIN(misc-unused-using-decls)
using std::abs, std::fabs, std::copysign, std::fma, std::fmax, std::fmin, std::fmod;
using std::acos, std::asin, std::atan, std::atan2, std::cos, std::sin, std::tan;
using std::acosh, std::asinh, std::atanh, std::cosh, std::sinh, std::tanh;
using std::cbrt, std::erf, std::erfc, std::hypot, std::pow, std::sqrt;
using std::ceil, std::floor, std::nearbyint, std::round, std::trunc;
using std::exp, std::exp2, std::expm1, std::log, std::log10, std::log1p, std::log2;
using std::isfinite, std::isinf, std::isnan, std::signbit;
// NOLINTEND(misc-unused-using-decls)

/// `condition ? a : b`, under the name that it has on arrays.
template <Scalar A, Scalar B>
constexpr Common<A, B> where(bool condition, const A& a, const B& b) {
  return condition ? Common<A, B>(a) : Common<A, B>(b);
}

constexpr auto square(const Scalar auto& x) { return x * x; }
inline auto sigmoid(Plain auto x) { return 1 / (1 + exp(-x)); }

/// As on arrays, these give NaN if either operand is.
constexpr auto minimum(Plain auto a, Plain auto b) { return where(a < b || isnan(a), a, b); }
constexpr auto maximum(Plain auto a, Plain auto b) { return where(a > b || isnan(a), a, b); }

namespace detail {

/// Whether it is zero and so are all its derivatives. Such a factor is skipped, not multiplied, so
/// that an infinite slope in work that does not matter cannot make a derivative NaN.
template <Scalar T>
constexpr bool vanishes(const T& x) {
  if constexpr (Plain<T>) {
    return x == 0;
  } else {
    return x.vanishes();
  }
}

/// Where a sum starts. The compiler drops an addition of -0, but may not drop one of +0.
template <Scalar T>
constexpr T empty_sum() {
  return T(-0.0);
}

}  // namespace detail
}  // namespace graft::scalar

/// The limits of the plain value, as plain values, which convert.
template <graft::scalar::Differentiable T>
// NOLINTNEXTLINE(bugprone-std-namespace-modification): a specialisation for Graft's own types.
struct std::numeric_limits<T> : std::numeric_limits<typename T::DifferentiableValue> {};
