// A matrix times a vector, reading the matrix once in the order that it lies. How a result is
// summed does not depend on which others are made with it.
#pragma once

#include "simd/elementwise.hpp"
#include "simd/stream_routines.hpp"

HWY_BEFORE_NAMESPACE();
namespace graft::native::HWY_NAMESPACE {

/// Sets `sums` to the products of `kRows` rows with x.
template <Index kRows, class T>
HWY_INLINE void dot_rows(const GemvStrip& strip, const T* a, T* sums) {
  const T* const x = static_cast<const T*>(strip.x);
  // With four rows, these make enough chains to hide a multiply-add's latency.
  Vector<T> even[kRows];
  Vector<T> odd[kRows];
  const auto add = [&](Vector<T>* chains, Index i, Index count) HWY_ATTR {
    const Vector<T> factor = load_first(x + i, count);
    GRAFT_UNROLL
    for (Index row = 0; row < kRows; ++row) {
      chains[row] = MulAdd(load_first(a + row * strip.stride + i, count), factor, chains[row]);
    }
  };
  GRAFT_UNROLL
  for (Index row = 0; row < kRows; ++row) {
    even[row] = odd[row] = splat<T>(0);
  }
  Index i = 0;
  for (; i + 2 * kLanes<T> <= strip.columns; i += 2 * kLanes<T>) {
    add(even, i, kLanes<T>);
    add(odd, i + kLanes<T>, kLanes<T>);
  }
  for (; i < strip.columns; i += kLanes<T>) {
    add(even, i, strip.columns - i);
  }
  GRAFT_UNROLL
  for (Index row = 0; row < kRows; ++row) {
    sums[row] = fold_lanes<operation::Sum>(kFull<T>, Add(even[row], odd[row]));
  }
}

/// Adds `kColumns` columns, each times its element of x, to `sums`.
template <Index kColumns, class T>
HWY_INLINE void add_columns(const GemvStrip& strip, Index first, T* sums) {
  const T* const a = static_cast<const T*>(strip.a) + first * strip.stride;
  Vector<T> factors[kColumns];
  GRAFT_UNROLL
  for (Index column = 0; column < kColumns; ++column) {
    factors[column] = splat(static_cast<const T*>(strip.x)[first + column]);
  }
  const auto add = [&](Index i, Index count) HWY_ATTR {
    Vector<T> sum = load(sums + i);
    GRAFT_UNROLL
    for (Index column = 0; column < kColumns; ++column) {
      sum = MulAdd(load_first(a + column * strip.stride + i, count), factors[column], sum);
    }
    store(sum, sums + i);
  };
  Index i = 0;
  for (; i + kLanes<T> <= strip.rows; i += kLanes<T>) {
    add(i, kLanes<T>);
  }
  if (i < strip.rows) add(i, strip.rows - i);
}

template <class T>
HWY_INLINE void store_scaled(const GemvStrip& strip, const T* sums) {
  T* const y = static_cast<T*>(strip.y);
  const auto alpha = static_cast<T>(strip.alpha);
  const auto beta = static_cast<T>(strip.beta);
  for (Index i = 0; i < strip.rows; ++i) {
    y[i] = strip.beta == 0 ? alpha * sums[i] : alpha * sums[i] + beta * y[i];
  }
}

template <class T>
void gemv_by_rows(const GemvStrip& given) {
  constexpr Index kTogether = 4;
  const GemvStrip strip = given;
  const T* const a = static_cast<const T*>(strip.a);
  HWY_ALIGN T sums[kGemvRows];
  Index row = 0;
  for (; row + kTogether <= strip.rows; row += kTogether) {
    dot_rows<kTogether>(strip, a + row * strip.stride, sums + row);
  }
  for (; row < strip.rows; ++row) {
    dot_rows<1>(strip, a + row * strip.stride, sums + row);
  }
  store_scaled(strip, sums);
}

template <class T>
void gemv_by_columns(const GemvStrip& given) {
  // With the sums, as many streams as the first cache has ways would evict each other.
  constexpr Index kTogether = 4;
  const GemvStrip strip = given;
  HWY_ALIGN T sums[kGemvRows];
  for (Index i = 0; i < strip.rows; i += kLanes<T>) {
    store(splat<T>(0), sums + i);
  }
  Index column = 0;
  for (; column + kTogether <= strip.columns; column += kTogether) {
    add_columns<kTogether>(strip, column, sums);
  }
  for (; column < strip.columns; ++column) {
    add_columns<1>(strip, column, sums);
  }
  store_scaled(strip, sums);
}

}  // namespace graft::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
