#pragma once

#include "simd/addresses.hpp"
#include "simd/image_routines.hpp"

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

  HWY_INLINE Vector<T> bias(Index channel, Index count = kLanes<T>) const {
    return bias_ ? load_first(bias_ + channel, count) : splat<T>(0);
  }

  /// `sum` includes the bias.
  HWY_INLINE void end(Vector<T> sum, T* target) const { end_each<1>(&sum, target, 0, kLanes<T>); }

  /// Likewise for the first `count` lanes of evenly spaced pixels.
  template <Index kPixels>
  HWY_INLINE void end_each(Vector<T>* sums, T* first, Index step, Index count) const {
    if (residual_) {
      Walk residual(residual_ + (first - c_), step);
      GRAFT_UNROLL
      for (Index i = 0; i < kPixels; ++i) {
        sums[i] = Add(sums[i], load_first(residual.at(i), count));
      }
    }
    Walk target(first, step);
    GRAFT_UNROLL
    for (Index i = 0; i < kPixels; ++i) {
      store_first(at_most(most_, at_least(least_, sums[i])), target.at(i), count);
    }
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
