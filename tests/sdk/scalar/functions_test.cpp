#include <sstream>

#include "sdk/scalar/checks.hpp"

namespace graft::test {
namespace {

namespace s = scalar;

constexpr int kFunctions = 46;

/// Each function once, within its domain for a and b in (0, 1).
template <class T>
T function(int which, const T& a, const T& b) {
  // clang-format off
  switch (which) {
    case 0: return a + b;
    case 1: return a - b;
    case 2: return a * b;
    case 3: return a / b;
    case 4: return -a * +b;
    case 5: return s::abs(a - b) * s::fabs(b - a);
    case 6: return s::sqrt(a);
    case 7: return s::cbrt(-a);
    case 8: return s::exp(a);
    case 9: return s::exp2(a);
    case 10: return s::expm1(a);
    case 11: return s::log(a);
    case 12: return s::log2(a);
    case 13: return s::log10(a);
    case 14: return s::log1p(a);
    case 15: return s::sigmoid(a);
    case 16: return s::erf(a);
    case 17: return s::erfc(a);
    case 18: return s::sin(a);
    case 19: return s::cos(a);
    case 20: return s::tan(a);
    case 21: return s::asin(a);
    case 22: return s::acos(a);
    case 23: return s::atan(a);
    case 24: return s::sinh(a);
    case 25: return s::cosh(a);
    case 26: return s::tanh(a);
    case 27: return s::asinh(-a);
    case 28: return s::acosh(1 + a);
    case 29: return s::atanh(a);
    case 30: return s::atan2(a, -b);
    case 31: return s::fmod(7 * a, b);
    case 32: return s::hypot(a, b);
    case 33: return s::pow(a, b);
    case 34: return s::pow(-a, 3) + s::pow(b, 2);
    case 35: return s::pow(3, a);
    case 36: return s::minimum(a, b);
    case 37: return s::maximum(a, b);
    case 38: return s::fmin(a, b) * s::fmax(a, 0.5);
    case 39: return s::copysign(a, a - b);
    case 40: return s::fma(a, b, a);
    case 41: return s::where(a < b, s::square(a), 2);
    case 42: return a * s::floor(7 * b) + s::ceil(a);
    case 43: return a * s::round(7 * b) + s::trunc(a) + s::nearbyint(b);
    case 44: return 2 / a - 3.0 * b + (1 - a) / 4;
    default: {
      T y = a;
      y += b;
      y *= y;
      y -= 2;
      return y /= a;
    }
  }
  // clang-format on
}

auto function_of_range(int which) {
  return [=](const auto& x) { return function(which, x[0], x[1]); };
}

Numbers gradient_at(const auto& f, const Numbers& x) { return s::value_and_grad(f, x).second; }

}  // namespace

TEST_CASE("every function matches finite differences, and <Jv, w> = <v, J'w>") {
  const int which = GENERATE(range(0, kFunctions));
  const Numbers x = GENERATE(Numbers{0.31, 0.67}, Numbers{0.83, 0.24});
  CAPTURE(which, x);
  const auto f = function_of_range(which);
  check_gradient(f, x);

  const Numbers v{0.4, -1.3};
  const double w = -2.5;
  const auto [value, jv] = s::jvp(f, x, v);
  const Numbers jw = gradient_at([&](const auto& at) { return w * f(at); }, x);
  check_close({value, jv * w}, {f(x), inner_product(v, jw)}, 1e-14);
}

TEST_CASE("every function has the same second derivatives in the four orders of nesting") {
  const int which = GENERATE(range(0, kFunctions));
  CAPTURE(which);
  const auto f = function_of_range(which);
  const Numbers x{0.31, 0.67};
  const Numbers v{0.4, -1.3};
  const auto forward = [&](const auto& at) { return s::jvp(f, at, v).second; };
  const auto reverse = [&](const auto& at) {
    const auto gradient = s::value_and_grad(f, at).second;
    return gradient[0] * v[0] + gradient[1] * v[1];
  };

  const Numbers product = s::hvp(f, x, v);
  check_close(product, finite_differences(forward, x), 1e-8);
  check_close(gradient_at(forward, x), product, 1e-13);
  check_close(gradient_at(reverse, x), product, 1e-13);
  check_close({s::jvp(forward, x, v).second}, {inner_product(product, v)}, 1e-13);
}

TEST_CASE("atan2(z, w) + z w has its known gradient") {
  const auto f = [](const auto& x) {
    const auto w = x[0] * sin(x[1]);
    return atan2(x[2], w) + x[2] * w;
  };
  check_close(gradient_at(f, {1.1, 2.2, 3.3}),
              {2.4396285219055063, -1.953374825727421, 0.9654825811012627}, 1e-15);
}

TEST_CASE("functions have the same conventions as arrays where they have no slope") {
  const auto at = [](int which, double a, double b) {
    return gradient_at(function_of_range(which), {a, b});
  };
  CHECK(at(32, 0, 0) == Numbers{0, 0});      // hypot
  CHECK(at(33, 0, 0) == Numbers{0, 0});      // pow
  CHECK(at(33, 0, 2) == Numbers{0, 0});      // pow
  CHECK(at(37, 1, 1) == Numbers{0.5, 0.5});  // maximum
  CHECK(s::derivative([](auto x) { return abs(x); }, 0) == 0);
  // d/da d/db a^b is 1 / a at b = 0, in either order.
  CHECK(s::hvp(function_of_range(33), Numbers{4, 0}, Numbers{0, 1})[0] == 0.25);
}

TEST_CASE("an infinite slope that the result does not depend on does no harm") {
  const auto f = [](const auto& x) { return sqrt(x[0]) > 1 ? sqrt(x[0]) : 3 * x[1]; };
  CHECK(gradient_at(f, {0, 2}) == Numbers{0, 3});
  const auto g = [](const auto& x) { return sqrt(x[0]) + 3 * x[1]; };
  CHECK(s::jvp(g, Numbers{0, 2}, Numbers{0, 1}).second == 3);
}

TEST_CASE("a nested derivative does not take the outer perturbation for its own") {
  // d/dx [x * d/dy (x + y)] is 1. Confusing the two gives 2.
  const auto outer = [](auto x) {
    return x * s::derivative([&](auto y) { return x + y; }, decltype(x)(1));
  };
  CHECK(s::derivative(outer, 1) == 1);
  CHECK(gradient_at([&](const auto& x) { return outer(x[0]); }, {1}) == Numbers{1});

  const auto reversed = [](const auto& x) {
    const auto inner = [&](const auto& y) { return x[0] * y[0] * y[0]; };
    return x[0] * s::value_and_grad(inner, x).second[0];  // 2 x^3
  };
  CHECK(gradient_at(reversed, {2}) == Numbers{24});
  CHECK(s::jvp(reversed, Numbers{2}, Numbers{1}).second == 24);

  const auto d = [](auto f) { return [=](auto x) { return s::derivative(f, x); }; };
  CHECK(d(d(d([](auto x) { return x * x * x * x; })))(2) == 48);
}

TEST_CASE("numbers of unrelated derivatives do not mix, and none converts to a plain one") {
  STATIC_REQUIRE(!s::Mixable<s::Dual<double, int>, s::Dual<double, char>>);
  STATIC_REQUIRE(!s::Mixable<s::Dual<double>, s::Active<double>>);
  STATIC_REQUIRE(s::Mixable<s::Dual<s::Active<double>>, s::Active<double>>);
  STATIC_REQUIRE(!std::is_constructible_v<double, s::Active<double>>);
  STATIC_REQUIRE(!std::is_constructible_v<double, s::Dual<double>>);
  STATIC_REQUIRE(!std::is_constructible_v<s::Active<double>, s::StepNumber<double, 2, void>>);
}

TEST_CASE("numbers compare, classify and print as their values") {
  const s::Active<> two = 2;
  const s::Dual<double> nan(std::nan(""), 1);
  CHECK((two == 2 && two != 3.0 && 1 < two && two <= two && two >= 2.0F));
  CHECK((isnan(nan) && !isfinite(nan) && !isinf(nan) && !(nan < 1) && !(nan >= 1)));
  CHECK((isnan(maximum(nan, 1)) && isnan(minimum(1, nan)) && fmax(nan, 1) == 1));
  using std::max;
  CHECK((max(two, 3) == 3 && min(two, 3) == 2 && max(two, -two) == 2));
  CHECK(std::numeric_limits<s::Active<>>::epsilon() == std::numeric_limits<double>::epsilon());
  std::ostringstream text;
  text << two;
  CHECK(text.str() == "2");
}

}  // namespace graft::test
