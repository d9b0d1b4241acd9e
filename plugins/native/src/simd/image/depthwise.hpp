// Depthwise convolution on a run of pixels, with one sum in a register for each.
#pragma once

#include "simd/image/ender.hpp"
#include "simd/image_routines.hpp"

HWY_BEFORE_NAMESPACE();
namespace graft::native::HWY_NAMESPACE {

template <class T, Index kPixels>
class DepthwiseLoops {
 public:
  static void convolve(const DepthwiseRun& job) {
    const DepthwiseRun run = job;
    const Ender<T> ender(*run.ending);
    for (Index next = 0; next < run.channels; next += kLanes<T>) {
      const Index channel = std::min(next, run.channels - kLanes<T>);
      V sums[kPixels];
      GRAFT_UNROLL
      for (V& sum : sums) {
        sum = ender.bias(channel);
      }
      for (const DepthwiseTap& row : run.rows) {
        const T* const source = static_cast<const T*>(run.source) + row.source + channel;
        const T* const weights = static_cast<const T*>(run.weights) + row.weight + channel;
        for (const DepthwiseTap& tap : run.columns) {
          add_tap(sums, source + tap.source, run.source_step, load(weights + tap.weight),
                  tap.pixels);
        }
      }
      GRAFT_UNROLL
      for (Index i = 0; i < kPixels; ++i) {
        ender.end(sums[i], static_cast<T*>(run.result) + i * run.result_step + channel);
      }
    }
  }

  static void add_filter_gradient(const DepthwiseRun& job) {
    const DepthwiseRun run = job;
    for (Index next = 0; next < run.channels; next += kLanes<T>) {
      const Index channel = std::min(next, run.channels - kLanes<T>);
      const auto counted = FirstN(kFull<T>, next - channel);
      V slopes[kPixels];
      GRAFT_UNROLL
      for (Index i = 0; i < kPixels; ++i) {
        slopes[i] = load(static_cast<const T*>(run.result) + i * run.result_step + channel);
      }
      for (const DepthwiseTap& row : run.rows) {
        const T* const source = static_cast<const T*>(run.source) + row.source + channel;
        T* const totals = static_cast<T*>(run.weights) + row.weight + channel;
        for (const DepthwiseTap& tap : run.columns) {
          const V sum = dot(slopes, source + tap.source, run.source_step, tap.pixels);
          store(Add(load(totals + tap.weight), IfThenZeroElse(counted, sum)), totals + tap.weight);
        }
      }
    }
  }

 private:
  using V = Vector<T>;
  static constexpr unsigned kAll = (1U << kPixels) - 1;

  static HWY_INLINE bool has(unsigned pixels, Index i) { return ((pixels >> i) & 1) != 0; }

  static HWY_INLINE void add_pixels(V* sums, const T* source, Index step, V weight,
                                    unsigned pixels) {
    GRAFT_UNROLL
    for (Index i = 0; i < kPixels; ++i) {
      if (HWY_LIKELY(has(pixels, i))) sums[i] = MulAdd(load(source + i * step), weight, sums[i]);
    }
  }

  /// Away from the edges, the constant spares a test for each pixel.
  static HWY_INLINE void add_tap(V* sums, const T* source, Index step, V weight, unsigned pixels) {
    if (HWY_LIKELY(pixels == kAll)) {
      add_pixels(sums, source, step, weight, kAll);
    } else {
      add_pixels(sums, source, step, weight, pixels);
    }
  }

  static HWY_INLINE V dot(const V* slopes, const T* source, Index step, unsigned pixels) {
    V halves[2] = {splat<T>(0), splat<T>(0)};
    GRAFT_UNROLL
    for (Index i = 0; i < kPixels; ++i) {
      V& half = halves[i % 2];
      if (HWY_LIKELY(has(pixels, i))) half = MulAdd(load(source + i * step), slopes[i], half);
    }
    return Add(halves[0], halves[1]);
  }
};

}  // namespace graft::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
