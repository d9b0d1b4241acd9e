// Level 1 of BLAS on consecutive elements.
#pragma once

#include "simd/elementwise.hpp"

HWY_BEFORE_NAMESPACE();
namespace graft::native::HWY_NAMESPACE {

template <class T>
void axpy(void* x, void* y, Index count, double alpha) {
  const T* const from = static_cast<const T*>(x);
  T* const to = static_cast<T*>(y);
  const Vector<T> factor = splat(static_cast<T>(alpha));
  const Index rest = count % kLanes<T>;
  const Index whole = count - rest;
  _Pragma("GCC unroll 4") for (Index i = 0; i < whole; i += kLanes<T>) {
    store(MulAdd(factor, load(from + i), load(to + i)), to + i);
  }
  if (rest == 0) return;
  store_first(MulAdd(factor, load_first(from + whole, rest), load_first(to + whole, rest)),
              to + whole, rest);
}

template <class T>
void scal(void* x, void* /*y*/, Index count, double alpha) {
  T* const to = static_cast<T*>(x);
  const Vector<T> factor = splat(static_cast<T>(alpha));
  const Index rest = count % kLanes<T>;
  const Index whole = count - rest;
  _Pragma("GCC unroll 4") for (Index i = 0; i < whole; i += kLanes<T>) {
    store(Mul(factor, load(to + i)), to + i);
  }
  if (rest > 0) store_first(Mul(factor, load_first(to + whole, rest)), to + whole, rest);
}

template <class T>
HWY_INLINE void swap_lanes(T* x, T* y, Index count) {
  const Vector<T> kept = load_first(x, count);
  store_first(load_first(y, count), x, count);
  store_first(kept, y, count);
}

template <class T>
void swap_elements(void* x, void* y, Index count, double /*alpha*/) {
  const Index rest = count % kLanes<T>;
  const Index whole = count - rest;
  _Pragma("GCC unroll 4") for (Index i = 0; i < whole; i += kLanes<T>) {
    swap_lanes(static_cast<T*>(x) + i, static_cast<T*>(y) + i, kLanes<T>);
  }
  if (rest > 0) swap_lanes(static_cast<T*>(x) + whole, static_cast<T*>(y) + whole, rest);
}

struct ProductTerm {
  template <class T>
  static HWY_INLINE Vector<T> add(Vector<T> sum, const T* x, const T* y, Index count) {
    return MulAdd(load_first(x, count), load_first(y, count), sum);
  }
};

struct SquareTerm {
  template <class T>
  static HWY_INLINE Vector<T> add(Vector<T> sum, const T* x, const T* /*y*/, Index count) {
    return ProductTerm::add(sum, x, x, count);
  }
};

struct MagnitudeTerm {
  template <class T>
  static HWY_INLINE Vector<T> add(Vector<T> sum, const T* x, const T* /*y*/, Index count) {
    return Add(sum, Abs(load_first(x, count)));
  }
};

template <class Term, class T>
double measure(const void* x, const void* y, Index count) {
  // Two multiply-adds a cycle, each four cycles long.
  constexpr Index kChains = 8;
  const T* const left = static_cast<const T*>(x);
  const T* const right = static_cast<const T*>(y);
  Vector<T> sum = splat<T>(0);
  Index i = 0;
  if (count >= kChains * kLanes<T>) {
    Vector<T> chains[kChains];
    GRAFT_UNROLL
    for (Vector<T>& chain : chains) {
      chain = sum;
    }
    for (; i + kChains * kLanes<T> <= count; i += kChains * kLanes<T>) {
      GRAFT_UNROLL
      for (Index j = 0; j < kChains; ++j) {
        chains[j] =
            Term::add(chains[j], left + i + j * kLanes<T>, right + i + j * kLanes<T>, kLanes<T>);
      }
    }
    GRAFT_UNROLL
    for (Index j = 0; j < kChains / 2; ++j) {
      sum = Add(sum, Add(chains[2 * j], chains[2 * j + 1]));
    }
  }
  for (; i < count; i += kLanes<T>) {
    sum = Term::add(sum, left + i, right + i, count - i);
  }
  return fold_lanes<operation::Sum>(kFull<T>, sum);
}

}  // namespace graft::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
