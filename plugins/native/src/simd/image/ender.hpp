#pragma once

#include "simd/lanes.hpp"

HWY_BEFORE_NAMESPACE();
namespace graft::native::HWY_NAMESPACE {

/// Applies an ending to vectors along the channels, and stores them. The bias is the column bias.
template <class T>
class Ender {
 public:
  HWY_INLINE explicit Ender(const Ending& ending)
      : least_(splat(static_cast<T>(ending.least))),
        most_(splat(static_cast<T>(ending.most))),
        c_(static_cast<const T*>(ending.c)),
        bias_(static_cast<const T*>(ending.column_bias)),
        residual_(static_cast<const T*>(ending.residual)) {}

  HWY_INLINE Vector<T> bias(Index channel) const {
    return bias_ ? load(bias_ + channel) : splat<T>(0);
  }

  /// `sum` includes the bias.
  HWY_INLINE void end(Vector<T> sum, T* target) const {
    if (residual_) sum = Add(sum, load(residual_ + (target - c_)));
    store(at_most(most_, at_least(least_, sum)), target);
  }

 private:
  Vector<T> least_, most_;
  const T* c_;
  const T* bias_;
  const T* residual_;
};

}  // namespace graft::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
