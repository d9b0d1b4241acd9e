// Softmax, log-softmax and their gradients on one row. Each may work in place.
#pragma once

#include "simd/rows/fold.hpp"

HWY_BEFORE_NAMESPACE();
namespace graft::native::HWY_NAMESPACE {

/// A row is summed in its own precision in blocks of so many, and those in float64.
inline constexpr Index kSoftmaxBlock = 4096;

/// A maximum that may lose a NaN, which reaches the whole row through the sum anyway.
template <class T>
struct Peak {
  static constexpr T kIdentity = -kInfinity<T>;
  template <class V>
  static HWY_INLINE V apply(V a, V b) {
    return Max(a, b);
  }
};

/// What completes the results, given the sum of the powers.
template <class T, bool kLogarithm>
HWY_INLINE Vector<T> norm_of(Vector<T> sum) {
  return kLogarithm ? Elementary<T>::log(sum) : Div(splat<T>(1), sum);
}

/// The sums of exp(x - most) on whole vectors, whose terms may be kept in y. Memory would idle
/// meanwhile, so this asks for what comes next.
template <class T, bool kKeeps>
HWY_INLINE Vector<T> sums_of_powers(const T* x, T* y, Index length, Vector<T> most) {
  Vector<T> sums = splat<T>(0);
  for (Index i = 0; i < length; i += kLanes<T>) {
    fetch_ahead(x + i);
    fetch_ahead(y + i);
    const Vector<T> power = Elementary<T>::decay(Sub(load(x + i), most));
    sums = Add(sums, power);
    if constexpr (kKeeps) store(power, y + i);
  }
  return sums;
}

/// The last vector, which may be ragged, stays in a register throughout.
template <class T, bool kLogarithm>
void softmax_row(void* result, const void* first, const void* /*second*/, Index length) {
  const T* const x = static_cast<const T*>(first);
  T* const y = static_cast<T*>(result);
  const Index whole = (length - 1) / kLanes<T> * kLanes<T>;
  const Index rest = length - whole;
  const Vector<T> last =
      IfThenElse(FirstN(kFull<T>, rest), load_first(x + whole, rest), splat(-kInfinity<T>));
  const Vector<T> peaks =
      Max(fold_vectors<Peak<T>>(x, whole / kLanes<T>, kLanes<T>, kLanes<T>), last);
  const Vector<T> most = splat(fold_lanes<Peak<T>>(kFull<T>, peaks));

  const Vector<T> last_power = Elementary<T>::decay(Sub(last, most));
  double total = 0;
  for (Index i = 0; i < length; i += kSoftmaxBlock) {
    Vector<T> sums =
        sums_of_powers<T, !kLogarithm>(x + i, y + i, std::min(whole - i, kSoftmaxBlock), most);
    if (i == 0) sums = Add(sums, last_power);
    total += fold_lanes<operation::Sum>(kFull<T>, sums);
  }

  const Vector<T> norm = norm_of<T, kLogarithm>(splat(static_cast<T>(total)));
  _Pragma("GCC unroll 4") for (Index i = 0; i < whole; i += kLanes<T>) {
    store(kLogarithm ? Sub(Sub(load(x + i), most), norm) : Mul(load(y + i), norm), y + i);
  }
  store_first(kLogarithm ? Sub(Sub(last, most), norm) : Mul(last_power, norm), y + whole, rest);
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
