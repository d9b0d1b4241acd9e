#pragma once

#include "simd/image_routines.hpp"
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

template <class T>
void end_pixels(const PixelSums& job, const Ending& ending) {
  const PixelSums line = job;
  const Ender<T> ender(ending);
  for (Index pixel = 0; pixel < line.pixels; ++pixel) {
    const T* const sums = static_cast<const T*>(line.sums) + pixel * line.sums_step;
    T* const result = static_cast<T*>(line.result) + pixel * line.result_step;
    for (Index next = line.first; next < line.last; next += kLanes<T>) {
      const Index filter = std::min(next, line.last - kLanes<T>);
      ender.end(Add(load(sums + (filter - line.first)), ender.bias(filter)), result + filter);
    }
  }
}

}  // namespace graft::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
