// The functions that are differentiated, as generic scalar code for Graft's tape and for ADOL-C.
// Loops that end up inside a fold's body are unrolled, as docs/scalar.md advises.
#pragma once

#include <array>
#include <cmath>

#include "derivatives/problem.hpp"

namespace bench {

template <class Range>
using NumberOf = std::ranges::range_value_t<Range>;

inline constexpr auto kLeftProduct = [](const auto& x, Numbers /*data*/) {
  NumberOf<decltype(x)> product = 1;
  for (const auto& factor : x) {
    product *= factor;
  }
  return product;
};

/// The squared errors of the polynomial with the coefficients x, the highest first, at the points
/// (t, y) of the data.
inline constexpr std::size_t kCoefficients = 8;

template <class T>
T squared_error(const auto& coefficients, const double* point) {
  T error = coefficients[0];
#pragma GCC unroll 8
  for (std::size_t k = 1; k < kCoefficients; ++k) {
    error = error * point[0] + coefficients[k];
  }
  error -= point[1];
  return error * error;
}

inline constexpr auto kLeastSquares = [](const auto& x, Numbers data) {
  using T = NumberOf<decltype(x)>;
  T sum = 0;
  for (std::size_t i = 0; i < data.size(); i += 2) {
    sum += squared_error<T>(x, &data[i]);
  }
  return sum;
};

inline constexpr auto kLogSumExp = [](const auto& x, Numbers /*data*/) {
  using T = NumberOf<decltype(x)>;
  T largest = x[0];
  for (const auto& term : x) {
    if (term > largest) largest = term;
  }
  T sum = 0;
  for (const auto& term : x) {
    sum += exp(term - largest);
  }
  return T(largest + log(sum));
};

/// The log-likelihood of the data's points in the plane, up to a constant. Each Gaussian has five
/// numbers in x: its weight's logarithm, its mean, and its precisions' square roots.
inline constexpr std::size_t kGaussians = 4;
inline constexpr std::size_t kMixtureParameters = 5 * kGaussians;

/// x with each weight's logarithm replaced by that of the Gaussian's height.
template <class T>
std::array<T, kMixtureParameters> mixture_of(const auto& x) {
  std::array<T, kMixtureParameters> mixture{};
  T weights = 0;
  for (std::size_t i = 0; i < kMixtureParameters; ++i) {
    mixture[i] = x[i];
    if (i % 5 == 0) weights += exp(x[i]);
  }
  for (std::size_t i = 0; i < kMixtureParameters; i += 5) {
    mixture[i] += log(x[i + 3] * x[i + 4] / weights);
  }
  return mixture;
}

template <class T>
T log_density(const std::array<T, kMixtureParameters>& mixture, const double* point) {
  T density = 0;
#pragma GCC unroll 8
  for (std::size_t i = 0; i < kMixtureParameters; i += 5) {
    const T u = (point[0] - mixture[i + 1]) * mixture[i + 3];
    const T v = (point[1] - mixture[i + 2]) * mixture[i + 4];
    density += exp(mixture[i] - 0.5 * (u * u + v * v));
  }
  return log(density);
}

inline constexpr auto kMixture = [](const auto& x, Numbers data) {
  using T = NumberOf<decltype(x)>;
  const auto mixture = mixture_of<T>(x);
  T sum = 0;
  for (std::size_t i = 0; i < data.size(); i += 2) {
    sum += log_density(mixture, &data[i]);
  }
  return sum;
};

/// One Runge-Kutta step of the Lotka-Volterra equations, which have four rates.
template <class T>
std::array<T, 2> runge_kutta(const std::array<T, 2>& y, const auto& h, const auto& rates) {
  using Pair = std::array<T, 2>;
  const auto slope = [&](const Pair& at) {
    return Pair{at[0] * (rates[0] - rates[1] * at[1]), at[1] * (rates[2] * at[0] - rates[3])};
  };
  const auto ahead = [&](const auto& time, const Pair& k) {
    return Pair{y[0] + time * k[0], y[1] + time * k[1]};
  };
  const Pair a = slope(y);
  const Pair b = slope(ahead(h / 2, a));
  const Pair c = slope(ahead(h / 2, b));
  const Pair d = slope(ahead(h, c));
  return ahead(h / 6, {a[0] + 2 * (b[0] + c[0]) + d[0], a[1] + 2 * (b[1] + c[1]) + d[1]});
}

/// The two populations' sum after the data's time steps. x has the rates, and then the start.
inline constexpr auto kIntegration = [](const auto& x, Numbers data) {
  using T = NumberOf<decltype(x)>;
  std::array<T, 2> y{x[4], x[5]};
  for (const double h : data) {
    y = runge_kutta(y, h, x);
  }
  return T(y[0] + y[1]);
};

/// The sum of the squares of h = tanh(kDecay h + x).
inline constexpr double kDecay = 0.9;

inline constexpr auto kRecurrence = [](const auto& x, Numbers /*data*/) {
  NumberOf<decltype(x)> h = 0;
  NumberOf<decltype(x)> sum = 0;
  for (const auto& input : x) {
    h = tanh(kDecay * h + input);
    sum += h * h;
  }
  return sum;
};

}  // namespace bench
