// Casts of float32 that a compiler does poorly: to and from float16, which would be one library
// call each, and to small integers. Only for AVX2 and wider: elsewhere, Highway's emulation of
// float16 has no infinity.
#pragma once

#include "simd/ahead.hpp"
#include "simd/functions.hpp"

HWY_BEFORE_NAMESPACE();
namespace graft::native::HWY_NAMESPACE {

/// Truncates and saturates, and makes NaN zero.
template <class To, class V>
HWY_INLINE auto small_integers(V x) {
  using Limits = std::numeric_limits<To>;
  using Floats = DFromV<V>;
  // Max makes a NaN its second argument, which is right if that is zero.
  if constexpr (Limits::is_signed || !kNanPicksSecond) x = IfThenElseZero(Eq(x, x), x);
  x = Min(Max(x, splat<float>(Limits::min())), splat<float>(Limits::max()));
  // ConvertTo would spend three more instructions on an overflow that cannot happen.
  using Integers [[gnu::vector_size(sizeof(V))]] = std::int32_t;
  Vec<RebindToUnsigned<Floats>> whole;
  whole.raw = reinterpret_cast<decltype(whole.raw)>(__builtin_convertvector(x.raw, Integers));
  return BitCast(Rebind<To, Floats>(),
                 TruncateTo(Rebind<std::make_unsigned_t<To>, Floats>(), whole));
}

/// Casts what `change` makes of a vector.
template <class To, class From, class Change>
HWY_INLINE void cast_vector(To* target, const From* source, const Change& change) {
  const Rebind<To, ScalableTag<float>> to;
  const auto x = change(LoadU(Rebind<From, ScalableTag<float>>(), source));
  if constexpr (sizeof(To) > sizeof(From)) {
    StoreU(PromoteTo(to, x), to, target);
  } else if constexpr (std::is_integral_v<To>) {
    StoreU(small_integers<To>(x), to, target);
  } else {
    StoreU(DemoteTo(to, x), to, target);
  }
}

struct Unchanged {
  Unchanged(const void* /*b*/, const void* /*c*/) {}
  template <class V>
  HWY_INLINE V operator()(V x) const {
    return x;
  }
};

/// The division hides the time of all that follows it.
struct Quantised {
  HWY_INLINE Quantised(const void* b, const void* c)
      : scale(splat(*static_cast<const float*>(b))), zero(splat(*static_cast<const float*>(c))) {}
  HWY_INLINE Vector<float> operator()(Vector<float> x) const {
    return Add(Functions<float>::round(Div(x, scale)), zero);
  }
  Vector<float> scale, zero;
};

template <class To, class From, class Change = Unchanged>
void vector_cast_loop(void* result, const void* a, const void* b, const void* c, Index count) {
  To* const target = static_cast<To*>(result);
  const From* const source = static_cast<const From*>(a);
  const Change change(b, c);
  const Index whole = count - count % kLanes<float>;
  _Pragma("GCC unroll 2") for (Index i = 0; i < whole; i += kLanes<float>) {
    fetch_ahead(source + i);
    cast_vector(target + i, source + i, change);
  }
  if (whole == count) return;
  From before[kLanes<float>] = {};
  To after[kLanes<float>];
  std::memcpy(before, source + whole, (count - whole) * sizeof(From));
  cast_vector(after, before, change);
  std::memcpy(target + whole, after, (count - whole) * sizeof(To));
}

}  // namespace graft::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
