// The derivative of each elementary function, for scalars and for arrays.
//
// A rule gives `d` times the slope in one operand. Forward mode passes that operand's tangent for
// `d`, and reverse mode the result's cotangent, or 1. Rules use only differentiable functions, so
// they give the higher derivatives too.
#pragma once

#include <graft/scalar/number.hpp>
#include <numbers>

namespace graft::scalar::rules {

/// Where a rule is applied: y = f(x).
template <class T>
struct Unary {
  const T& x;
  const T& y;
  const T& d;
};

/// y = f(a, b).
template <class T>
struct Binary {
  const T& a;
  const T& b;
  const T& y;
  const T& d;
};

/// The rules for `a` and for `b`.
template <class First, class Second>
struct Both {
  First first;
  Second second;
};
template <class First, class Second>
Both(First, Second) -> Both<First, Second>;

// clang-format off
inline constexpr auto kNegate = [](auto at) { return -at.d; };
inline constexpr auto kAbs = [](auto at) { return where(at.x < 0, -at.d, where(at.x == 0, 0, at.d)); };
inline constexpr auto kSqrt = [](auto at) { return at.d / (2 * at.y); };
inline constexpr auto kCbrt = [](auto at) { return at.d / (3 * square(at.y)); };

inline constexpr auto kExp = [](auto at) { return at.d * at.y; };
inline constexpr auto kExp2 = [](auto at) { return at.d * (std::numbers::ln2 * at.y); };
inline constexpr auto kExpm1 = [](auto at) { return at.d * exp(at.x); };
inline constexpr auto kLog = [](auto at) { return at.d / at.x; };
inline constexpr auto kLog2 = [](auto at) { return at.d * std::numbers::log2e / at.x; };
inline constexpr auto kLog10 = [](auto at) { return at.d * std::numbers::log10e / at.x; };
inline constexpr auto kLog1p = [](auto at) { return at.d / (1 + at.x); };
inline constexpr auto kSigmoid = [](auto at) { return at.d * (at.y * (1 - at.y)); };
inline constexpr auto kErf = [](auto at) { return at.d * (2 * std::numbers::inv_sqrtpi * exp(-square(at.x))); };
inline constexpr auto kErfc = [](auto at) { return -kErf(at); };

inline constexpr auto kSin = [](auto at) { return at.d * cos(at.x); };
inline constexpr auto kCos = [](auto at) { return at.d * -sin(at.x); };
inline constexpr auto kTan = [](auto at) { return at.d * (1 + square(at.y)); };
inline constexpr auto kAsin = [](auto at) { return at.d / sqrt((1 - at.x) * (1 + at.x)); };
inline constexpr auto kAcos = [](auto at) { return -kAsin(at); };
inline constexpr auto kAtan = [](auto at) { return at.d / (1 + square(at.x)); };

inline constexpr auto kSinh = [](auto at) { return at.d * cosh(at.x); };
inline constexpr auto kCosh = [](auto at) { return at.d * sinh(at.x); };
inline constexpr auto kTanh = [](auto at) { return at.d * (1 - square(at.y)); };
inline constexpr auto kAsinh = [](auto at) { return at.d / cosh(at.y); };
inline constexpr auto kAcosh = [](auto at) { return at.d / sinh(at.y); };
inline constexpr auto kAtanh = [](auto at) { return at.d / ((1 - at.x) * (1 + at.x)); };

inline constexpr Both kAdd{
    [](auto at) { return at.d; },
    [](auto at) { return at.d; }};
inline constexpr Both kSubtract{
    [](auto at) { return at.d; },
    [](auto at) { return -at.d; }};
inline constexpr Both kMultiply{
    [](auto at) { return at.d * at.b; },
    [](auto at) { return at.d * at.a; }};
inline constexpr Both kDivide{
    [](auto at) { return at.d / at.b; },
    [](auto at) { return -at.d * at.y / at.b; }};
inline constexpr Both kFmod{
    [](auto at) { return at.d; },
    [](auto at) { return at.d * round((at.y - at.a) / at.b); }};
inline constexpr Both kAtan2{
    [](auto at) { return at.d * at.b / (square(at.a) + square(at.b)); },
    [](auto at) { return at.d * -at.a / (square(at.a) + square(at.b)); }};

/// Zero at the origin, as for abs.
inline constexpr Both kHypot{
    [](auto at) { return at.d * (at.a / where(at.y == 0, 1, at.y)); },
    [](auto at) { return at.d * (at.b / where(at.y == 0, 1, at.y)); }};

/// For minimum and maximum. A tie gives each operand half.
inline constexpr Both kChoice{
    [](auto at) { return where(at.a == at.b, at.d * 0.5, where(at.a == at.y, at.d, 0)); },
    [](auto at) { return where(at.a == at.b, at.d * 0.5, where(at.b == at.y, at.d, 0)); }};

/// At a base of zero, neither pow(a, 0) nor pow(0, b) changes.
inline constexpr Both kPow{
    [](auto at) { return at.d * (at.b * pow(at.a, where(at.a == 0, where(at.b == 0, 1, at.b - 1), at.b - 1))); },
    [](auto at) { return at.d * (at.y * log(where(at.a == 0, 1, at.a))); }};
// clang-format on

}  // namespace graft::scalar::rules
