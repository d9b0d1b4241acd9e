#pragma once

#include <graft/core/tensor.hpp>

namespace graft::cli {

/// How far a tensor is from what it should be.
struct Distance {
  /// Relative, by norm, or a tenth of one element's if that is more. Infinite if integers differ,
  /// or NaNs or infinities.
  double error = 0;
  /// The element that is furthest off, in row-major order.
  std::size_t position = 0;
  double actual = 0;
  double expected = 0;
};

/// Values count as at least `least_scale` in size, for a sum whose terms cancel.
Distance distance(const Tensor& actual, const Tensor& expected, double least_scale = 0);

/// The root mean square of the finite elements, but for the huge ones that stand for masks.
double typical_size(const Tensor& tensor);

}  // namespace graft::cli
