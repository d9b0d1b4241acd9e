// What the routines need beyond Highway's own operations. Only this file knows how targets differ.
#pragma once

#include <hwy/highway.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <utility>

#include "simd/routines.hpp"

/// Unrolls a loop over registers, which would otherwise live in memory.
#define GRAFT_UNROLL _Pragma("GCC unroll 16")

HWY_BEFORE_NAMESPACE();
namespace graft::native::HWY_NAMESPACE {

// NOLINTNEXTLINE(google-build-using-namespace): Highway's operations are this folder's language.
using namespace hwy::HWY_NAMESPACE;

template <class T>
inline constexpr ScalableTag<T> kFull{};
template <class T>
using Vector = Vec<ScalableTag<T>>;
template <class T>
inline constexpr Index kLanes = MaxLanes(kFull<T>);

/// How many lanes a shuffle spans at its cheapest: 128 bits.
template <class T>
inline constexpr Index kBlockLanes = std::min<Index>(kLanes<T>, 16 / sizeof(T));

template <class T>
inline constexpr T kInfinity = std::numeric_limits<T>::infinity();

inline constexpr Index kRegisters = HWY_MAX_BYTES == 64 || HWY_ARCH_ARM_A64 ? 32 : 16;

/// Whether this is float32 on a recent CPU, for which special cases are worth compiling.
template <class T>
inline constexpr bool kIsTuned =
    sizeof(T) == 4 && (HWY_MAX_BYTES > 16 || HWY_ARCH_ARM_A64) && kLanes<T> > 1;

/// Whether loads and stores under a mask are safe at a buffer's end, and as fast as whole ones.
inline constexpr bool kHasMaskedMemory = HWY_MEM_OPS_MIGHT_FAULT == 0;

template <class T>
HWY_INLINE Vector<T> splat(T value) {
  return Set(kFull<T>, value);
}

template <class T>
HWY_INLINE Vector<T> load(const T* source) {
  return LoadU(kFull<T>, source);
}

/// The vector, in a register, with nothing known of where it came from.
template <class V>
HWY_INLINE V in_register(V vector) {
#if HWY_ARCH_X86 && HWY_TARGET != HWY_SCALAR
  asm("" : "+v"(vector.raw));
#endif
  return vector;
}

/// For a vector with several uses, which GCC would otherwise load again for each.
template <class T>
HWY_INLINE Vector<T> load_once(const T* source) {
  return in_register(load(source));
}

template <class T>
HWY_INLINE void store(Vector<T> vector, T* target) {
  StoreU(vector, kFull<T>, target);
}

/// As many elements as a vector of doubles holds.
HWY_INLINE Vector<double> load_widened(const double* source) { return load(source); }
HWY_INLINE Vector<double> load_widened(const float* source) {
  return PromoteTo(kFull<double>, LoadU(Rebind<float, ScalableTag<double>>(), source));
}

/// Loads fewer elements than a vector holds, half by half. The other lanes are zero.
template <class D>
HWY_INLINE Vec<D> load_halves(D d, [[maybe_unused]] const TFromD<D>* source,
                              [[maybe_unused]] Index count) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (constexpr Index kHalf = MaxLanes(D()) / 2; kHalf > 0) {
    const Half<D> half;
    const Vec<Half<D>> rest = load_halves(half, source + (count & kHalf), count & (kHalf - 1));
    return count >= kHalf ? Combine(d, rest, LoadU(half, source)) : Combine(d, Zero(half), rest);
  }
#endif
  return Zero(d);
}

template <class D>
HWY_INLINE void store_halves([[maybe_unused]] Vec<D> vector, D /*d*/,
                             [[maybe_unused]] TFromD<D>* target, [[maybe_unused]] Index count) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (constexpr Index kHalf = MaxLanes(D()) / 2; kHalf > 0) {
    const Half<D> half;
    Vec<Half<D>> rest = LowerHalf(half, vector);
    if (count >= kHalf) {
      StoreU(rest, half, target);
      rest = UpperHalf(half, vector);
    }
    store_halves(rest, half, target + (count & kHalf), count & (kHalf - 1));
  }
#endif
}

/// Loads `count` elements, at most a vector's, and touches no other. The other lanes are zero.
template <class T>
HWY_INLINE Vector<T> load_first(const T* source, Index count) {
  if (count >= kLanes<T>) return load(source);
  if constexpr (kHasMaskedMemory) {
    return MaskedLoad(FirstN(kFull<T>, count), kFull<T>, source);
  } else {
    return load_halves(kFull<T>, source, count);
  }
}

template <class T>
HWY_INLINE void store_first(Vector<T> vector, T* target, Index count) {
  if (count >= kLanes<T>) {
    store(vector, target);
  } else if constexpr (kHasMaskedMemory) {
    BlendedStore(vector, FirstN(kFull<T>, count), kFull<T>, target);
  } else {
    store_halves(vector, kFull<T>, target, count);
  }
}

/// The even and the odd elements of two consecutive vectors.
template <class T>
HWY_INLINE void deinterleave(Vector<T> low, Vector<T> high, Vector<T>& even, Vector<T>& odd) {
#if HWY_TARGET == HWY_SCALAR
  even = low;
  odd = high;
#else
  even = ConcatEven(kFull<T>, high, low);
  odd = ConcatOdd(kFull<T>, high, low);
#endif
}

/// Like load_first, for elements `stride` apart.
template <class T>
HWY_INLINE Vector<T> load_strided(const T* source, Index stride, Index count) {
  if (HWY_LIKELY(stride == 1)) return load_first(source, count);
  if (stride == 2) {
    const Index rest = 2 * count - 1 - kLanes<T>;
    Vector<T> even;
    Vector<T> odd;
    deinterleave<T>(load_first(source, 2 * count - 1),
                    rest > 0 ? load_first(source + kLanes<T>, rest) : splat<T>(0), even, odd);
    return even;
  }
  T lanes[kLanes<T>] = {};
  for (Index i = 0; i < count; ++i) {
    lanes[i] = source[i * stride];
  }
  return load(lanes);
}

template <class T>
HWY_INLINE void store_strided(Vector<T> vector, T* target, Index stride, Index count) {
  if (HWY_LIKELY(stride == 1)) return store_first(vector, target, count);
  T lanes[kLanes<T>];
  store(vector, lanes);
  for (Index i = 0; i < count; ++i) {
    target[i * stride] = lanes[i];
  }
}

/// Loads 128 bits from every `kBlockLanes`-th of `offsets`.
template <class D>
HWY_INLINE Vec<D> load_blocks(D d, const TFromD<D>* source, const Index* offsets) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (MaxLanes(D()) > kBlockLanes<TFromD<D>>) {
    const Half<D> half;
    return Combine(d, load_blocks(half, source, offsets + MaxLanes(half)),
                   load_blocks(half, source, offsets));
  }
#endif
  return LoadU(d, source + offsets[0]);
}

/// Sets lane i of `columns[j]` to source[offsets[i] + j], for `kBlockLanes` columns.
template <class D>
HWY_INLINE void load_transposed(D d, const TFromD<D>* source, const Index* offsets,
                                Vec<D>* columns) {
  constexpr Index kSize = kBlockLanes<TFromD<D>>;
  GRAFT_UNROLL
  for (Index i = 0; i < kSize; ++i) {
    columns[i] = load_blocks(d, source, offsets + i);
  }
#if HWY_TARGET != HWY_SCALAR
  GRAFT_UNROLL
  for (Index round = 1; round < kSize; round *= 2) {
    Vec<D> mixed[kSize];
    GRAFT_UNROLL
    for (Index i = 0; i < kSize / 2; ++i) {
      mixed[2 * i] = InterleaveLower(d, columns[i], columns[i + kSize / 2]);
      mixed[2 * i + 1] = InterleaveUpper(d, columns[i], columns[i + kSize / 2]);
    }
    GRAFT_UNROLL
    for (Index i = 0; i < kSize; ++i) {
      columns[i] = mixed[i];
    }
  }
#endif
}

/// Whether one instruction finds each lane's entry in a table of so many.
template <class T, Index kEntries>
inline constexpr bool kLooksUp = HWY_ARCH_X86 != 0 && sizeof(T) == 4 && kLanes<T> >= kEntries;

/// The entry of `table` that the last bits of each lane of `index` name. Needs `kLooksUp`.
template <class V>
HWY_INLINE V look_up(const TFromD<DFromV<V>>* table, V index) {
  const DFromV<V> d;
  const auto bits = BitCast(RebindToSigned<decltype(d)>(), index);
  // IndicesFromVec would insist on clear upper bits, which the instruction ignores.
  return TableLookupLanes(LoadU(d, table), decltype(IndicesFromVec(d, bits)){bits.raw});
}

/// Whether one instruction multiplies by any power of two, subnormals and overflow included.
inline constexpr bool kScales = HWY_ARCH_X86 != 0 && HWY_TARGET <= HWY_AVX3;

/// x * 2^exponent. Needs `kScales`.
template <class V>
HWY_INLINE V scaled(V x, [[maybe_unused]] V exponent) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  if constexpr (sizeof(TFromD<DFromV<V>>) == 4) {
    x.raw = _mm512_scalef_ps(x.raw, exponent.raw);
  } else {
    x.raw = _mm512_scalef_pd(x.raw, exponent.raw);
  }
#endif
  return x;
}

/// Whether Min and Max give their second argument if either is NaN, as x86's instructions do.
#if HWY_ARCH_X86 && HWY_TARGET != HWY_SCALAR
inline constexpr bool kNanPicksSecond = true;
#else
inline constexpr bool kNanPicksSecond = false;
#endif

/// `x`, NaN included, unless `bound` is greater.
template <class V>
HWY_INLINE V at_least(V bound, V x) {
  return kNanPicksSecond ? Max(bound, x) : IfThenElse(Gt(bound, x), bound, x);
}

template <class V>
HWY_INLINE V at_most(V bound, V x) {
  return kNanPicksSecond ? Min(bound, x) : IfThenElse(Lt(bound, x), bound, x);
}

/// `value`, but NaN where `x` is. That takes one instruction under a mask, or else a mask's set
/// bits.
template <class V>
HWY_INLINE V keeping_nan(V x, V value) {
  if constexpr (kHasMaskedMemory) return IfThenElse(Eq(x, x), value, x);
  return Or(value, VecFromMask(DFromV<V>(), IsNaN(x)));
}

/// NaN if either is NaN.
template <class V>
HWY_INLINE V maximum(V a, V b) {
  return keeping_nan(a, at_least(a, b));
}

template <class V>
HWY_INLINE V minimum(V a, V b) {
  return keeping_nan(a, at_most(a, b));
}

/// Combines all lanes by `Operation::apply`.
template <class Operation, class D>
HWY_INLINE TFromD<D> fold_lanes(D /*d*/, Vec<D> vector) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (MaxLanes(D()) > 1) {
    const Half<D> half;
    return fold_lanes<Operation>(
        half, Operation::apply(LowerHalf(half, vector), UpperHalf(half, vector)));
  }
#endif
  return GetLane(vector);
}

}  // namespace graft::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
