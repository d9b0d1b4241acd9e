#pragma once

#include <cmath>
#include <graft/check/trials.hpp>
#include <graft/core/tensor.hpp>

namespace graft::check {

/// The range and precision of a float dtype.
struct FloatFormat {
  int fraction_bits;
  int max_exponent;

  static FloatFormat of(DType dtype) {
    if (dtype == DType::f16) return {10, 15};
    if (dtype == DType::bf16) return {7, 127};
    return dtype == DType::f32 ? FloatFormat{23, 127} : FloatFormat{52, 1023};
  }

  double epsilon() const { return std::ldexp(1, -fraction_bits); }
  double smallest_normal() const { return std::ldexp(1, 1 - max_exponent); }
  double largest() const { return std::ldexp(2 - epsilon(), max_exponent); }

  /// The gap between the numbers around a finite `value`.
  double ulp(double value) const {
    return std::ldexp(1, std::max(std::ilogb(value), 1 - max_exponent) - fraction_bits);
  }
};

/// A whole number wraps to fit an integer.
template <class T>
T element_from(double value) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(static_cast<std::int64_t>(value));
  } else if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(value);
  } else {
    return T(static_cast<float>(value));
  }
}

template <class T>
double real_from(T element) {
  if constexpr (std::is_arithmetic_v<T>) {
    return static_cast<double>(element);
  } else {
    return static_cast<float>(element);
  }
}

inline Reals reals_of(const Tensor& tensor) {
  const Tensor dense = tensor.contiguous();
  Reals reals(dense.size());
  visit_dtype(dense.dtype(), [&]<class T>(std::type_identity<T>) {
    const std::span<const T> elements = dense.read<T>();
    for (std::size_t i = 0; i < elements.size(); ++i) {
      reals[i] = real_from(elements[i]);
    }
  });
  return reals;
}

}  // namespace graft::check
