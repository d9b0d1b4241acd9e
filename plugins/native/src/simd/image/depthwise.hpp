// Depthwise convolution on a run of pixels, with one sum in a register for each.
#pragma once

#include "simd/image/ender.hpp"
#include "simd/image_routines.hpp"

HWY_BEFORE_NAMESPACE();
namespace graft::native::HWY_NAMESPACE {

/// Each element of the source is loaded once for all the pixels whose `kTaps` neighbouring taps
/// reach it. Those of the next pixel start `kStride` elements further on.
template <class T, Index kPixels, Index kTaps, Index kStride>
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
        for (const DepthwiseTap& column : run.columns) {
          V taps[kTaps];
          load_spaced(taps, weights + column.weight, run.weight_step);
          multiply<false>(sums, taps, source + column.source, run.source_step, column.inside);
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
      load_spaced(slopes, static_cast<const T*>(run.result) + channel, run.result_step);
      for (const DepthwiseTap& row : run.rows) {
        const T* const source = static_cast<const T*>(run.source) + row.source + channel;
        T* const totals = static_cast<T*>(run.weights) + row.weight + channel;
        for (const DepthwiseTap& column : run.columns) {
          V taps[kTaps];
          GRAFT_UNROLL
          for (V& tap : taps) {
            tap = splat<T>(0);
          }
          multiply<true>(slopes, taps, source + column.source, run.source_step, column.inside);
          GRAFT_UNROLL
          for (Index i = 0; i < kTaps; ++i) {
            T* const total = totals + column.weight + i * run.weight_step;
            store(Add(load(total), IfThenZeroElse(counted, taps[i])), total);
          }
        }
      }
    }
  }

 private:
  using V = Vector<T>;
  static constexpr Index kReach = (kPixels - 1) * kStride + kTaps;

  template <std::size_t kCount>
  static HWY_INLINE void load_spaced(V (&vectors)[kCount], const T* first, Index step) {
    GRAFT_UNROLL
    for (std::size_t i = 0; i < kCount; ++i, first += step) {
      vectors[i] = load(first);
    }
  }

  /// Adds each product of the source with a pixel to its tap, or with a tap to its pixel.
  template <bool kToTaps>
  static HWY_INLINE void multiply(V* pixels, V* taps, const T* source, Index step,
                                  unsigned inside) {
    _Pragma("GCC unroll 32") for (Index i = 0; i < kReach; ++i, source += step) {
      if (HWY_UNLIKELY(((inside >> i) & 1) == 0)) continue;
      const V element = load_once(source);
      GRAFT_UNROLL
      for (Index tap = 0; tap < kTaps; ++tap) {
        const Index pixel = (i - tap) / kStride;
        if (pixel < 0 || pixel >= kPixels || pixel * kStride + tap != i) continue;
        V& sum = kToTaps ? taps[tap] : pixels[pixel];
        sum = MulAdd(element, kToTaps ? pixels[pixel] : taps[tap], sum);
      }
    }
  }
};

}  // namespace graft::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
