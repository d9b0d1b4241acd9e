// Argsort's loops: finding the elements that may be among the first, and ordering a few.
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

/// An item's place is the number of those that precede it. That takes no branch, and up to this
/// many it beats the passes of a radix sort.
inline bool sort_few(const Ranked* items, Index count, std::int64_t* positions) {
  constexpr Index kWidth = kLanes<std::int64_t>;
  constexpr Index kFew = 16 * kWidth;
  if (count > kFew) return false;
  constexpr auto kTag = kFull<std::int64_t>;
  std::int64_t keys[kFew];
  std::int64_t places[kFew];
  for (Index i = 0; i < count; ++i) {
    keys[i] = items[i].key;
  }
  for (Index first = 0; first < count; first += kWidth) {
    const auto own = load_first(keys + first, count - first);
    const auto minus_one_if = [&](auto mask) { return VecFromMask(kTag, mask); };
    // An earlier item precedes unless its key is greater, and a later one if its key is less.
    auto place = splat(first);
    for (Index other = 0; other < first; ++other) {
      place = Add(place, minus_one_if(Gt(splat(keys[other]), own)));
    }
    const Index last = std::min(first + kWidth, count);
    for (Index other = first; other < last; ++other) {
      const auto wins_tie = And(Eq(splat(keys[other]), own), Lt(splat(other), Iota(kTag, first)));
      place = Sub(place, minus_one_if(wins_tie));
    }
    for (Index other = first; other < count; ++other) {
      place = Sub(place, minus_one_if(Lt(splat(keys[other]), own)));
    }
    store(place, places + first);
  }
  for (Index i = 0; i < count; ++i) {
    positions[places[i]] = items[i].position;
  }
  return true;
}

inline SiftRoutine sift_routine(DType dtype) {
  if (is_float(dtype)) return dtype == DType::f32 ? sift<float> : sift<double>;
  return dtype == DType::u64 ? sift<std::uint64_t> : sift<std::int64_t>;
}

}  // namespace graft::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
