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
  /// Two loads for each step leave time for few chains, and a short loop is easier to prefetch for.
  static constexpr Index kChains = 4;
  template <class V>
  static HWY_INLINE V add(V sum, V x, V y) {
    return MulAdd(x, y, sum);
  }
};

struct SquareTerm {
  /// Two multiply-adds a cycle, each four cycles long.
  static constexpr Index kChains = 8;
  template <class V>
  static HWY_INLINE V add(V sum, V x, V /*y*/) {
    return MulAdd(x, x, sum);
  }
};

struct MagnitudeTerm {
  static constexpr Index kChains = 8;
  template <class V>
  static HWY_INLINE V add(V sum, V x, V /*y*/) {
    return Add(sum, Abs(x));
  }
};

template <class Half, class V>
HWY_INLINE Vec<Half> halves_added(Half half, V vector) {
  return Add(LowerHalf(half, vector), UpperHalf(half, vector));
}

/// Keeps the compiler from mixing these loads with later ones. The second cache is a tenth quicker
/// if each stream's come together.
template <class V>
HWY_INLINE void finish_loading([[maybe_unused]] V (&vectors)[4]) {
#if HWY_ARCH_X86 && HWY_TARGET != HWY_SCALAR
  asm("" : "+v"(vectors[0].raw), "+v"(vectors[1].raw), "+v"(vectors[2].raw), "+v"(vectors[3].raw));
#endif
}

/// The main loop takes vectors of at most `kMostBytes`.
template <class Term, class T, std::size_t kMostBytes = HWY_MAX_BYTES>
double measure(const void* x, const void* y, Index count) {
  constexpr CappedTag<T, std::max(kMostBytes, sizeof(T)) / sizeof(T)> kTag;
  constexpr Index kStep = MaxLanes(kTag);
  constexpr Index kChains = Term::kChains;
  const T* const left = static_cast<const T*>(x);
  const T* const right = static_cast<const T*>(y);
  using Chain = decltype(Zero(kTag));
  Chain chains[kChains];
  GRAFT_UNROLL
  for (auto& chain : chains) {
    chain = Zero(kTag);
  }
  Index i = 0;
  for (; i + kChains * kStep <= count; i += kChains * kStep) {
    Chain firsts[kChains];
    GRAFT_UNROLL
    for (Index j = 0; j < kChains; ++j) {
      firsts[j] = LoadU(kTag, left + i + j * kStep);
    }
    if constexpr (std::is_same_v<Term, ProductTerm>) finish_loading(firsts);
    GRAFT_UNROLL
    for (Index j = 0; j < kChains; ++j) {
      chains[j] = Term::add(chains[j], firsts[j], LoadU(kTag, right + i + j * kStep));
    }
  }
  Vector<T> rest = splat<T>(0);
  for (; i < count; i += kLanes<T>) {
    rest = Term::add(rest, load_first(left + i, count - i), load_first(right + i, count - i));
  }
  if constexpr (kStep == kLanes<T>) {
    chains[0] = Add(chains[0], rest);
  } else {
    chains[0] = Add(chains[0], halves_added(kTag, rest));
  }
  GRAFT_UNROLL
  for (Index j = kChains - 1; j > 0; --j) {
    chains[(j - 1) / 2] = Add(chains[(j - 1) / 2], chains[j]);
  }
  return fold_lanes<operation::Sum>(kTag, chains[0]);
}

}  // namespace graft::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
