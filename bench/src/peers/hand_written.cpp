#include "peers/hand_written.hpp"

#include <algorithm>
#include <numeric>

#include "derivatives/functions.hpp"

namespace bench {

double product_value(Numbers x, Numbers /*data*/, std::span<double> /*unused*/) {
  return std::accumulate(x.begin(), x.end(), 1.0, std::multiplies());
}

double product_gradient(Numbers x, Numbers /*data*/, std::span<double> gradient) {
  double before = 1;
  for (std::size_t i = 0; i < x.size(); ++i) {
    gradient[i] = before;
    before *= x[i];
  }
  double after = 1;
  for (std::size_t i = x.size(); i-- > 0;) {
    gradient[i] *= after;
    after *= x[i];
  }
  return before;
}

double least_squares_gradient(Numbers x, Numbers data, std::span<double> gradient) {
  std::array<double, kCoefficients> slopes{};
  double sum = 0;
  for (std::size_t i = 0; i < data.size(); i += 2) {
    const double t = data[i];
    double fitted = x[0];
    for (std::size_t k = 1; k < kCoefficients; ++k) {
      fitted = fitted * t + x[k];
    }
    const double error = fitted - data[i + 1];
    sum += error * error;
    double term = 2 * error;
    for (std::size_t k = kCoefficients; k-- > 0; term *= t) {
      slopes[k] += term;
    }
  }
  std::ranges::copy(slopes, gradient.begin());
  return sum;
}

double log_sum_exp_gradient(Numbers x, Numbers /*data*/, std::span<double> gradient) {
  const double largest = std::ranges::max(x);
  double sum = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    gradient[i] = std::exp(x[i] - largest);
    sum += gradient[i];
  }
  const double share = 1 / sum;
  for (double& slope : gradient) {
    slope *= share;
  }
  return largest + std::log(sum);
}

double mixture_gradient(Numbers x, Numbers data, std::span<double> gradient) {
  const auto mixture = mixture_of<double>(x);
  std::array<double, kMixtureParameters> slopes{};
  double sum = 0;
  for (std::size_t point = 0; point < data.size(); point += 2) {
    std::array<double, kMixtureParameters> parts{};
    double density = 0;
    for (std::size_t i = 0; i < kMixtureParameters; i += 5) {
      const double across = data[point] - mixture[i + 1];
      const double up = data[point + 1] - mixture[i + 2];
      const double u = across * mixture[i + 3];
      const double v = up * mixture[i + 4];
      const double height = std::exp(mixture[i] - 0.5 * (u * u + v * v));
      density += height;
      parts[i] = height;
      parts[i + 1] = height * u * mixture[i + 3];
      parts[i + 2] = height * v * mixture[i + 4];
      parts[i + 3] = -height * u * across;
      parts[i + 4] = -height * v * up;
    }
    sum += std::log(density);
    const double share = 1 / density;
    for (std::size_t i = 0; i < kMixtureParameters; ++i) {
      slopes[i] += parts[i] * share;
    }
  }
  std::ranges::copy(slopes, gradient.begin());
  const double points = static_cast<double>(data.size()) / 2;
  for (std::size_t i = 0; i < kMixtureParameters; i += 5) {
    gradient[i] -= points * std::exp(mixture[i]) / (x[i + 3] * x[i + 4]);
    gradient[i + 3] += slopes[i] / x[i + 3];
    gradient[i + 4] += slopes[i] / x[i + 4];
  }
  return sum;
}

double integration_gradient(Numbers x, Numbers data, std::span<double> gradient) {
  using Pair = std::array<double, 2>;
  constexpr std::array kWeights{1.0 / 6, 1.0 / 3, 1.0 / 3, 1.0 / 6};
  constexpr std::array kReach{0.5, 0.5, 1.0, 0.0};  // From each stage's slope to the next's point.
  static std::vector<std::array<Pair, 4>> stages;
  stages.resize(data.size());

  Pair y{x[4], x[5]};
  for (std::size_t step = 0; step < data.size(); ++step) {
    const double h = data[step];
    const Pair start = y;
    Pair at = y;
    for (std::size_t s = 0; s < 4; ++s) {
      stages[step][s] = at;
      const Pair k{at[0] * (x[0] - x[1] * at[1]), at[1] * (x[2] * at[0] - x[3])};
      y = {y[0] + h * kWeights[s] * k[0], y[1] + h * kWeights[s] * k[1]};
      at = {start[0] + h * kReach[s] * k[0], start[1] + h * kReach[s] * k[1]};
    }
  }

  std::array<double, 6> slopes{0, 0, 0, 0, 1, 1};
  for (std::size_t step = data.size(); step-- > 0;) {
    const double h = data[step];
    const Pair end{slopes[4], slopes[5]};
    Pair later{};
    for (std::size_t s = 4; s-- > 0;) {
      const auto [prey, hunters] = stages[step][s];
      const double a = h * kWeights[s] * end[0] + h * kReach[s] * later[0];
      const double b = h * kWeights[s] * end[1] + h * kReach[s] * later[1];
      later = {a * (x[0] - x[1] * hunters) + b * (x[2] * hunters),
               b * (x[2] * prey - x[3]) - a * (x[1] * prey)};
      slopes[0] += a * prey;
      slopes[1] -= a * prey * hunters;
      slopes[2] += b * prey * hunters;
      slopes[3] -= b * hunters;
      slopes[4] += later[0];
      slopes[5] += later[1];
    }
  }
  std::ranges::copy(slopes, gradient.begin());
  return y[0] + y[1];
}

double recurrence_gradient(Numbers x, Numbers /*data*/, std::span<double> gradient) {
  double h = 0;
  double sum = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    h = std::tanh(kDecay * h + x[i]);
    gradient[i] = h;
    sum += h * h;
  }
  double later = 0;
  for (std::size_t i = x.size(); i-- > 0;) {
    h = gradient[i];
    later = (2 * h + kDecay * later) * (1 - h * h);
    gradient[i] = later;
  }
  return sum;
}

}  // namespace bench
