// The part of Argsort that meets every element: it finds those that may be among the first.
#pragma once

#include <bit>

#include "simd/lanes.hpp"
#include "simd/stream_routines.hpp"

HWY_BEFORE_NAMESPACE();
namespace graft::native::HWY_NAMESPACE {

/// Signed integers in the order of the elements that have these bits.
template <class T, class Key>
HWY_INLINE Vector<Key> keys_of(Vector<Key> bits) {
  constexpr Key kSign = std::numeric_limits<Key>::min();
  if constexpr (std::is_floating_point_v<T>) {
    const auto nan = splat<Key>(std::bit_cast<Key>(kInfinity<T>) + 1);
    const auto magnitude = AndNot(splat(kSign), bits);
    const auto number = IfThenElse(Lt(bits, Zero(kFull<Key>)), Neg(magnitude), magnitude);
    return IfThenElse(Lt(magnitude, nan), number, nan);
  } else if constexpr (std::is_unsigned_v<T>) {
    return Xor(bits, splat(kSign));
  } else {
    return bits;
  }
}

template <class T>
void sift(const void* x, Sieve& sieve) {
  using Key = hwy::SignedFromSize<sizeof(T)>;
  static_assert(kLanes<Key> <= kSieveOverflow);
  if (sieve.bound < std::numeric_limits<Key>::min()) sieve.next = sieve.length;
  const auto bound =
      static_cast<Key>(std::min<Index>(sieve.bound, std::numeric_limits<Key>::max()));
  const auto flip = splat<Key>(sieve.descending ? -1 : 0);
  const Index length = sieve.length;
  const Index room = sieve.room;
  Ranked* const kept = sieve.kept;
  Index next = sieve.next;
  Index count = sieve.count;
  for (; next < length && count < room; next += kLanes<Key>) {
    const auto elements = load_first(static_cast<const T*>(x) + next, length - next);
    const auto keys = Xor(keys_of<T, Key>(BitCast(kFull<Key>, elements)), flip);
    if (HWY_LIKELY(AllTrue(kFull<Key>, Gt(keys, splat(bound))))) continue;
    Key each[kLanes<Key>];
    store(keys, each);
    for (Index lane = 0; lane < std::min(kLanes<Key>, length - next); ++lane) {
      kept[count] = {each[lane], next + lane};
      count += each[lane] <= bound ? 1 : 0;
    }
  }
  sieve.next = next;
  sieve.count = count;
}

inline SiftRoutine sift_routine(DType dtype) {
  if (is_float(dtype)) return dtype == DType::f32 ? sift<float> : sift<double>;
  return dtype == DType::u64 ? sift<std::uint64_t> : sift<std::int64_t>;
}

}  // namespace graft::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
