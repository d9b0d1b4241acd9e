// Casts between float32 and float16, which a compiler would leave to one library call each. Only
// for the instruction sets that have them: elsewhere, Highway's emulation has no infinity.
#pragma once

#include "simd/lanes.hpp"

HWY_BEFORE_NAMESPACE();
namespace graft::native::HWY_NAMESPACE {

template <class To, class From>
HWY_INLINE void cast_vector(To* target, const From* source) {
  const Rebind<To, ScalableTag<float>> to;
  const Rebind<From, ScalableTag<float>> from;
  if constexpr (sizeof(To) > sizeof(From)) {
    StoreU(PromoteTo(to, LoadU(from, source)), to, target);
  } else {
    StoreU(DemoteTo(to, LoadU(from, source)), to, target);
  }
}

template <class To, class From>
void half_cast_loop(void* result, const void* a, const void* /*b*/, const void* /*c*/,
                    Index count) {
  To* const target = static_cast<To*>(result);
  const From* const source = static_cast<const From*>(a);
  const Index whole = count - count % kLanes<float>;
  for (Index i = 0; i < whole; i += kLanes<float>) {
    cast_vector(target + i, source + i);
  }
  if (whole == count) return;
  From before[kLanes<float>] = {};
  To after[kLanes<float>];
  std::memcpy(before, source + whole, (count - whole) * sizeof(From));
  cast_vector(after, before);
  std::memcpy(target + whole, after, (count - whole) * sizeof(To));
}

}  // namespace graft::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
