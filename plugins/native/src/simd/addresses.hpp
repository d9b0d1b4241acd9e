// Address arithmetic that stays as it is written. Left alone, GCC works out every address of an
// unrolled loop in advance, and keeps them all in memory.
#pragma once

#include "simd/lanes.hpp"

HWY_BEFORE_NAMESPACE();
namespace graft::native::HWY_NAMESPACE {

/// `value`, in a register, with nothing known of where it came from.
template <class Value>
HWY_INLINE Value opaque(Value value) {
  asm volatile("" : "+r"(value));
  return value;
}

/// Evenly spaced addresses, for an unrolled loop. One addition serves four of them.
template <class T>
class Walk {
 public:
  HWY_INLINE Walk(T* first, Index step) : base_(first), step_(step) {}

  /// `i` must count up from zero.
  HWY_INLINE T* at(Index i) {
    if (i > 0 && i % 4 == 0) base_ = opaque(base_ + 4 * step_);
    return base_ + i % 4 * step_;
  }

 private:
  T* base_;
  Index step_;
};

}  // namespace graft::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
