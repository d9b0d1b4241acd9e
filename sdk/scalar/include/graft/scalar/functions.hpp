// Operators and <cmath>'s functions on every kind of differentiable number. Call them unqualified,
// after `using std::exp;` if the code also serves plain numbers.
#pragma once

#include <compare>
#include <graft/scalar/rules.hpp>
#include <iosfwd>

namespace graft::scalar {
namespace detail {

/// The number with the value `y`, which the rule relates to `x`.
template <class N>
[[gnu::always_inline]] inline N chain(auto rule, const N& x, const auto& y) {
  return N::chain(rule, x, typename N::DifferentiableValue(y));
}

/// `function` of the operands' values, which the rules relate to both.
template <class A, class B>
[[gnu::always_inline]] inline Common<A, B> combine(auto both, const A& a, const B& b,
                                                   auto function) {
  using N = Common<A, B>;
  const N left = a;
  const N right = b;
  return N::chain(both, left, right, function(left.value(), right.value()));
}

}  // namespace detail

// Arithmetic is always inlined: it costs less than a call, and what is constant then folds away.
// clang-format off
template <class A, Mixable<A> B> [[gnu::always_inline]] inline auto operator+(const A& a, const B& b) {
  return detail::combine(rules::kAdd, a, b, [](const auto& x, const auto& y) { return x + y; });
}
template <class A, Mixable<A> B> [[gnu::always_inline]] inline auto operator-(const A& a, const B& b) {
  return detail::combine(rules::kSubtract, a, b, [](const auto& x, const auto& y) { return x - y; });
}
template <class A, Mixable<A> B> [[gnu::always_inline]] inline auto operator*(const A& a, const B& b) {
  return detail::combine(rules::kMultiply, a, b, [](const auto& x, const auto& y) { return x * y; });
}
template <class A, Mixable<A> B> [[gnu::always_inline]] inline auto operator/(const A& a, const B& b) {
  return detail::combine(rules::kDivide, a, b, [](const auto& x, const auto& y) { return x / y; });
}

template <Differentiable N> [[gnu::always_inline]] inline N& operator+=(N& a, const std::convertible_to<N> auto& b) { return a = a + b; }
template <Differentiable N> [[gnu::always_inline]] inline N& operator-=(N& a, const std::convertible_to<N> auto& b) { return a = a - b; }
template <Differentiable N> [[gnu::always_inline]] inline N& operator*=(N& a, const std::convertible_to<N> auto& b) { return a = a * b; }
template <Differentiable N> [[gnu::always_inline]] inline N& operator/=(N& a, const std::convertible_to<N> auto& b) { return a = a / b; }

template <Differentiable N> inline N operator+(const N& x) { return x; }
template <Differentiable N> inline N operator-(const N& x) { return detail::chain(rules::kNegate, x, -x.value()); }

/// Comparisons look only at the values.
template <class A, Mixable<A> B> inline bool operator==(const A& a, const B& b) { return value_of(a) == value_of(b); }
template <class A, Mixable<A> B> inline std::partial_ordering operator<=>(const A& a, const B& b) { return value_of(a) <=> value_of(b); }

inline bool isfinite(const Differentiable auto& x) { return isfinite(x.value()); }
inline bool isinf(const Differentiable auto& x) { return isinf(x.value()); }
inline bool isnan(const Differentiable auto& x) { return isnan(x.value()); }
inline bool signbit(const Differentiable auto& x) { return signbit(x.value()); }

// Their slope is zero wherever they have one.
template <Differentiable N> inline N ceil(const N& x) { return ceil(x.value()); }
template <Differentiable N> inline N floor(const N& x) { return floor(x.value()); }
template <Differentiable N> inline N nearbyint(const N& x) { return nearbyint(x.value()); }
template <Differentiable N> inline N round(const N& x) { return round(x.value()); }
template <Differentiable N> inline N trunc(const N& x) { return trunc(x.value()); }

template <Differentiable N> inline N abs(const N& x) { return detail::chain(rules::kAbs, x, abs(x.value())); }
template <Differentiable N> inline N fabs(const N& x) { return abs(x); }
template <Differentiable N> inline N sqrt(const N& x) { return detail::chain(rules::kSqrt, x, sqrt(x.value())); }
template <Differentiable N> inline N cbrt(const N& x) { return detail::chain(rules::kCbrt, x, cbrt(x.value())); }
template <Differentiable N> inline N exp(const N& x) { return detail::chain(rules::kExp, x, exp(x.value())); }
template <Differentiable N> inline N exp2(const N& x) { return detail::chain(rules::kExp2, x, exp2(x.value())); }
template <Differentiable N> inline N expm1(const N& x) { return detail::chain(rules::kExpm1, x, expm1(x.value())); }
template <Differentiable N> inline N log(const N& x) { return detail::chain(rules::kLog, x, log(x.value())); }
template <Differentiable N> inline N log2(const N& x) { return detail::chain(rules::kLog2, x, log2(x.value())); }
template <Differentiable N> inline N log10(const N& x) { return detail::chain(rules::kLog10, x, log10(x.value())); }
template <Differentiable N> inline N log1p(const N& x) { return detail::chain(rules::kLog1p, x, log1p(x.value())); }
template <Differentiable N> inline N sigmoid(const N& x) { return detail::chain(rules::kSigmoid, x, sigmoid(x.value())); }
template <Differentiable N> inline N erf(const N& x) { return detail::chain(rules::kErf, x, erf(x.value())); }
template <Differentiable N> inline N erfc(const N& x) { return detail::chain(rules::kErfc, x, erfc(x.value())); }
template <Differentiable N> inline N sin(const N& x) { return detail::chain(rules::kSin, x, sin(x.value())); }
template <Differentiable N> inline N cos(const N& x) { return detail::chain(rules::kCos, x, cos(x.value())); }
template <Differentiable N> inline N tan(const N& x) { return detail::chain(rules::kTan, x, tan(x.value())); }
template <Differentiable N> inline N asin(const N& x) { return detail::chain(rules::kAsin, x, asin(x.value())); }
template <Differentiable N> inline N acos(const N& x) { return detail::chain(rules::kAcos, x, acos(x.value())); }
template <Differentiable N> inline N atan(const N& x) { return detail::chain(rules::kAtan, x, atan(x.value())); }
template <Differentiable N> inline N sinh(const N& x) { return detail::chain(rules::kSinh, x, sinh(x.value())); }
template <Differentiable N> inline N cosh(const N& x) { return detail::chain(rules::kCosh, x, cosh(x.value())); }
template <Differentiable N> inline N tanh(const N& x) { return detail::chain(rules::kTanh, x, tanh(x.value())); }
template <Differentiable N> inline N asinh(const N& x) { return detail::chain(rules::kAsinh, x, asinh(x.value())); }
template <Differentiable N> inline N acosh(const N& x) { return detail::chain(rules::kAcosh, x, acosh(x.value())); }
template <Differentiable N> inline N atanh(const N& x) { return detail::chain(rules::kAtanh, x, atanh(x.value())); }

template <class A, Mixable<A> B> inline auto atan2(const A& a, const B& b) {
  return detail::combine(rules::kAtan2, a, b, [](const auto& y, const auto& x) { return atan2(y, x); });
}
template <class A, Mixable<A> B> inline auto fmod(const A& a, const B& b) {
  return detail::combine(rules::kFmod, a, b, [](const auto& x, const auto& y) { return fmod(x, y); });
}
template <class A, Mixable<A> B> inline auto hypot(const A& a, const B& b) {
  return detail::combine(rules::kHypot, a, b, [](const auto& x, const auto& y) { return hypot(x, y); });
}
template <class A, Mixable<A> B> inline Common<A, B> pow(const A& base, const B& exponent) {
  if constexpr (Plain<B>) {
    if (exponent == 2) return base * base;
  }
  return detail::combine(rules::kPow, base, exponent, [](const auto& x, const auto& y) { return pow(x, y); });
}

/// As on arrays: NaN if either is, and a tie gives each operand half the slope.
template <class A, Mixable<A> B> inline auto minimum(const A& a, const B& b) {
  return detail::combine(rules::kChoice, a, b, [](const auto& x, const auto& y) { return minimum(x, y); });
}
template <class A, Mixable<A> B> inline auto maximum(const A& a, const B& b) {
  return detail::combine(rules::kChoice, a, b, [](const auto& x, const auto& y) { return maximum(x, y); });
}

/// As in the standard library, but for any two types that mix. A tie picks `a`.
template <class A, Mixable<A> B> inline auto min(const A& a, const B& b) { return where(b < a, b, a); }
template <class A, Mixable<A> B> inline auto max(const A& a, const B& b) { return where(a < b, b, a); }
template <class A, Mixable<A> B> inline auto fmin(const A& a, const B& b) { return where(b < a || isnan(a), b, a); }
template <class A, Mixable<A> B> inline auto fmax(const A& a, const B& b) { return where(a < b || isnan(a), b, a); }

template <class A, Mixable<A> B> inline Common<A, B> copysign(const A& magnitude, const B& sign) {
  const Common<A, B> x = magnitude;
  return signbit(x) == signbit(sign) ? x : -x;
}
// clang-format on

/// Rounds twice, unlike `std::fma`.
template <Scalar A, Scalar B, Scalar C>
  requires(Differentiable<A> || Differentiable<B> || Differentiable<C>)
inline auto fma(const A& a, const B& b, const C& c) {
  return a * b + c;
}

/// Writes the value.
template <class Char, class Traits>
std::basic_ostream<Char, Traits>& operator<<(std::basic_ostream<Char, Traits>& stream,
                                             const Differentiable auto& x) {
  return stream << value_of(x);
}

}  // namespace graft::scalar
