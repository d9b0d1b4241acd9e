// Expected derivatives that owe nothing to the library.
#pragma once

#include <graft/scalar.hpp>
#include <numeric>
#include <vector>

#include "support/catch.hpp"

namespace graft::test {

using Numbers = std::vector<double>;

template <class Range>
using NumberOf = std::ranges::range_value_t<Range>;

/// Fourth-order central differences of a function on plain numbers.
template <class Function>
Numbers finite_differences(const Function& f, const Numbers& x) {
  constexpr double kStep = 1e-4;
  Numbers slopes;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const auto at = [&](double steps) -> double {
      Numbers moved = x;
      moved[i] += steps * kStep;
      return f(moved);
    };
    slopes.push_back((8 * (at(1) - at(-1)) - (at(2) - at(-2))) / (12 * kStep));
  }
  return slopes;
}

inline void check_close(const Numbers& actual, const Numbers& expected, double tolerance) {
  REQUIRE(actual.size() == expected.size());
  for (std::size_t i = 0; i < actual.size(); ++i) {
    CAPTURE(i);
    CHECK(actual[i] == Approx(expected[i]).epsilon(tolerance).margin(tolerance));
  }
}

inline double inner_product(const Numbers& a, const Numbers& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// The value and gradient from the tape are those of the function on plain numbers.
template <class Function>
void check_gradient(const Function& f, const Numbers& x) {
  const auto [value, gradient] = scalar::value_and_grad(f, x);
  check_close({value}, {f(x)}, 1e-14);
  check_close(gradient, finite_differences(f, x), 1e-8);
}

}  // namespace graft::test
