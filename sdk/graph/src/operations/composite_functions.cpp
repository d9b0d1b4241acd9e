// Elementwise functions that are made of simpler ones, which also supply their derivatives.
#include <graft/graph/elementwise.hpp>
#include <limits>
#include <numbers>

namespace graft {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Past this, x * x + 1 is x * x even in float64, and the square is still finite in float32.
constexpr double kHuge = 0x1p28;

// Past this, exp(-x) is lost beside exp(x) even in float64.
constexpr double kOneSided = 20;

/// An odd function, from its values on magnitudes. Unlike abs, this keeps the slope at zero.
template <class Function>
Array odd(const Array& x, const Function& function) {
  const Array y = function(where(x < 0, -x, x));
  return where(x < 0, -y, y);
}

/// `near(x)` up to the limit, and `far(x)` past it. Neither sees the other's inputs, at which its
/// slope might be infinite and turn the gradient into NaN.
template <class Near, class Far>
Array piecewise(const Array& x, double limit, const Near& near, const Far& far) {
  const Array beyond = x > limit;
  return where(beyond, far(where(beyond, x, limit)), near(where(beyond, limit, x)));
}

/// exp(x) / 2, which is finite a little beyond exp(x).
Array half_exp(const Array& x) {
  const Array root = exp(x / 2);
  return root / 2 * root;
}

Array log_of_twice(const Array& x) { return log(x) + std::numbers::ln2; }

/// sqrt(1 - x^2), without cancellation near the ends.
Array other_leg(const Array& x) { return sqrt((1 - x) * (1 + x)); }

}  // namespace

Array clip(const Array& x, const ArrayOrNumber& low, const ArrayOrNumber& high) {
  return minimum(maximum(x, low), high);
}

Array remainder(const ArrayOrNumber& a, const ArrayOrNumber& b) {
  const Array rest = fmod(a, b);
  return where((rest != 0) & ((rest < 0) != (b < zeros_like(rest))), rest + b, rest);
}

Array sign(const Array& x) {
  const Array value = cast(x > 0, x.dtype()) - cast(x < 0, x.dtype());
  return is_float(x.dtype()) ? where(isnan(x), x, value) : value;
}

Array square(const Array& x) { return x * x; }
Array ceil(const Array& x) { return -floor(-x); }
Array trunc(const Array& x) { return where(x < 0, ceil(x), floor(x)); }
Array log2(const Array& x) { return log(x) / std::numbers::ln2; }
Array log10(const Array& x) { return log(x) / std::numbers::ln10; }
Array tan(const Array& x) { return sin(x) / cos(x); }
Array asin(const Array& x) { return atan2(x, other_leg(x)); }
Array acos(const Array& x) { return atan2(other_leg(x), x); }
Array atan(const Array& x) { return atan2(x, 1); }

Array sinh(const Array& x) {
  const auto near = [](const Array& a) { return (expm1(a) - expm1(-a)) / 2; };
  return odd(x, [&](const Array& a) { return piecewise(a, kOneSided, near, half_exp); });
}

Array cosh(const Array& x) { return half_exp(x) + half_exp(-x); }

Array asinh(const Array& x) {
  const auto near = [](const Array& a) { return log1p(a + square(a) / (1 + sqrt(1 + square(a)))); };
  return odd(x, [&](const Array& a) { return piecewise(a, kHuge, near, log_of_twice); });
}

Array acosh(const Array& x) {
  const auto near = [](const Array& a) { return log1p(a - 1 + sqrt(a - 1) * sqrt(a + 1)); };
  return piecewise(x, kHuge, near, log_of_twice);
}

Array atanh(const Array& x) { return (log1p(x) - log1p(-x)) / 2; }

Array isnan(const Array& x) { return x != x; }  // NOLINT(misc-redundant-expression): only NaN is.
Array isinf(const Array& x) { return is_float(x.dtype()) ? abs(x) == kInfinity : isnan(x); }
Array isfinite(const Array& x) { return ~(isnan(x) | isinf(x)); }

}  // namespace graft
