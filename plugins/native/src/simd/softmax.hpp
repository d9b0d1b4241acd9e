// Softmax, log-softmax and their gradients on one row. Each may work in place.
#pragma once

#include "simd/fold.hpp"

HWY_BEFORE_NAMESPACE();
namespace graft::native::HWY_NAMESPACE {

/// A row is summed in its own precision in blocks of so many, and those in float64.
inline constexpr Index kSoftmaxBlock = 4096;

/// The sum of exp(x - most), whose terms may be kept in y.
template <class T, bool kKeeps>
HWY_INLINE T sum_of_powers(const T* x, T* y, Index length, Vector<T> most) {
  Vector<T> sums = splat<T>(0);
  const Index rest = length % kLanes<T>;
  for (Index i = 0; i < length - rest; i += kLanes<T>) {
    const Vector<T> power = Elementary<T>::decay(Sub(load(x + i), most));
    sums = Add(sums, power);
    if constexpr (kKeeps) store(power, y + i);
  }
  if (rest > 0) {
    const Vector<T> power = Elementary<T>::decay(Sub(load_first(x + length - rest, rest), most));
    sums = Add(sums, IfThenElseZero(FirstN(kFull<T>, rest), power));
    if constexpr (kKeeps) store_first(power, y + length - rest, rest);
  }
  return fold_lanes<operation::Sum>(kFull<T>, sums);
}

template <class T, bool kLogarithm>
void softmax_row(void* result, const void* first, const void* /*second*/, Index length) {
  const T* const x = static_cast<const T*>(first);
  T* const y = static_cast<T*>(result);
  const Vector<T> most = splat(fold_row<MaxFold<T>>(x, length));
  double total = 0;
  for (Index i = 0; i < length; i += kSoftmaxBlock) {
    total += sum_of_powers<T, !kLogarithm>(x + i, y + i, std::min(length - i, kSoftmaxBlock), most);
  }
  const Vector<T> sum = splat(static_cast<T>(total));
  const Vector<T> norm = kLogarithm ? Elementary<T>::log(sum) : Div(splat<T>(1), sum);
  for (Index i = 0; i < length; i += kLanes<T>) {
    const Vector<T> normalised = kLogarithm ? Sub(Sub(load_first(x + i, length - i), most), norm)
                                            : Mul(load_first(y + i, length - i), norm);
    store_first(normalised, y + i, length - i);
  }
}

template <class T, bool kLogarithm>
void softmax_gradient_row(void* result, const void* first, const void* second, Index length) {
  const T* const y = static_cast<const T*>(first);
  const T* const dy = static_cast<const T*>(second);
  double total = 0;
  for (Index block = 0; block < length; block += kSoftmaxBlock) {
    Vector<T> sums = splat<T>(0);
    for (Index i = block; i < std::min(length, block + kSoftmaxBlock); i += kLanes<T>) {
      const Vector<T> slope = load_first(dy + i, length - i);
      sums = kLogarithm ? Add(sums, slope) : MulAdd(slope, load_first(y + i, length - i), sums);
    }
    total += fold_lanes<operation::Sum>(kFull<T>, sums);
  }
  const Vector<T> sum = splat(static_cast<T>(total));
  for (Index i = 0; i < length; i += kLanes<T>) {
    const Vector<T> value = load_first(y + i, length - i);
    const Vector<T> slope = load_first(dy + i, length - i);
    const Vector<T> dx =
        kLogarithm ? NegMulAdd(Elementary<T>::exp(value), sum, slope) : Mul(value, Sub(slope, sum));
    store_first(dx, static_cast<T*>(result) + i, length - i);
  }
}

}  // namespace graft::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
