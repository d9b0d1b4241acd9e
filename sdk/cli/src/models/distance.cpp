#include "models/distance.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace graft::cli {
namespace {

// Holds every 64-bit integer, and the square of every double.
using Real = long double;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

std::vector<Real> values_of(const Tensor& tensor) {
  return visit_dtype(tensor.dtype(), [&]<class T>(std::type_identity<T>) {
    std::vector<Real> values;
    values.reserve(tensor.size());
    for (const T value : tensor.to_vector<T>()) {
      values.push_back(static_cast<std::conditional_t<std::is_class_v<T>, float, Real>>(value));
    }
    return values;
  });
}

/// Attention masks hold the lowest float, beside which any error would vanish.
bool is_ordinary(Real value) { return std::abs(value) < 1e30; }

Real root_mean_square(const std::vector<Real>& values) {
  Real squares = 0;
  Real count = 0;
  for (const Real value : values) {
    if (!is_ordinary(value)) continue;
    squares += value * value;
    ++count;
  }
  return count == 0 ? 0 : std::sqrt(squares / count);
}

}  // namespace

double typical_size(const Tensor& tensor) {
  return static_cast<double>(root_mean_square(values_of(tensor)));
}

Distance distance(const Tensor& actual, const Tensor& expected, double least_scale) {
  if (actual.shape() != expected.shape()) return {kInfinity};
  const std::vector<Real> got = values_of(actual);
  const std::vector<Real> wanted = values_of(expected);
  // Backends may flush what is below the normal floats to zero.
  const Real scale = std::max<Real>({root_mean_square(wanted), least_scale, 1e-30});
  // Rounding to a half may go either way.
  const Real rounding = expected.dtype() == DType::bf16 ? 0x1p-7 : 0x1p-10;

  Distance found;
  Real worst = 0;
  Real squares = 0;
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (got[i] == wanted[i] || (std::isnan(got[i]) && std::isnan(wanted[i]))) continue;
    const Real gap = std::abs(got[i] - wanted[i]);
    if (is_half(expected.dtype()) && gap <= rounding * std::abs(wanted[i]) + 0x1p-24) continue;
    const bool measurable = is_float(expected.dtype()) && std::isfinite(gap);
    const Real relative = measurable ? gap / (std::abs(wanted[i]) + scale) : kInfinity;
    if (is_ordinary(wanted[i]) && measurable) squares += gap * gap;
    if (relative <= worst) continue;
    worst = relative;
    found = {0, i, static_cast<double>(got[i]), static_cast<double>(wanted[i])};
  }
  const Real by_norm = std::sqrt(squares / std::max<Real>(got.size(), 1)) / scale;
  found.error = static_cast<double>(std::max(by_norm, worst / 10));
  return found;
}

}  // namespace graft::cli
