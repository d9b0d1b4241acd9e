// Convolution on runs of pixels, with one sum in a register for each pixel of a run.
#pragma once

#include "simd/addresses.hpp"
#include "simd/image/ender.hpp"
#include "simd/image_routines.hpp"

HWY_BEFORE_NAMESPACE();
namespace graft::native::HWY_NAMESPACE {

/// Gives each lane of a vector of results its element of a source's pixel, for one term.
template <class T, Spread kSpread>
class Spreader {
 public:
  HWY_INLINE Spreader(const SlidingBox& box, Index first_lane) : term_step_(box.term_step) {
    if constexpr (kSpread != Spread::picked) return;
    if constexpr (sizeof(Pick) == sizeof(*box.picks)) {
      picks_ = load(box.picks);
    } else {
      picks_ = PromoteTo(kFull<Pick>, LoadU(Rebind<std::int32_t, ScalableTag<Pick>>(), box.picks));
    }
    advance_picks(first_lane);
    present_ = FirstN(kFull<T>, std::min(box.channels, kLanes<T>));
  }

  static HWY_INLINE Index terms_of(const SlidingBox& box) {
    return kSpread == Spread::own ? 1 : box.terms;
  }

  HWY_INLINE Vector<T> read(const T* source) const {
    if constexpr (kSpread == Spread::own) return load_once(source);
    if constexpr (kSpread == Spread::single) return splat(*source);
    const Vector<T> pixel =
        kHasMaskedMemory ? MaskedLoad(present_, kFull<T>, source) : load(source);
    return TableLookupLanes(pixel, IndicesFromVec(kFull<T>, picks_));
  }

  HWY_INLINE void next_term(const T*& source) {
    if constexpr (kSpread == Spread::single) source += term_step_;
    if constexpr (kSpread == Spread::picked) advance_picks(1);
  }

 private:
  using Pick = hwy::MakeSigned<T>;

  /// Lanes that do not matter wrap around.
  HWY_INLINE void advance_picks(Index by) {
    picks_ = And(Add(picks_, splat(static_cast<Pick>(by))), splat<Pick>(kLanes<T> - 1));
  }

  Index term_step_;
  Vector<Pick> picks_ = splat<Pick>(0);
  Mask<ScalableTag<T>> present_ = FirstN(kFull<T>, 0);
};

/// The first lanes of some evenly spaced pixels. Without masks, they take so much code to load or
/// store that all runs share it.
struct PartialVectors {
  Index pixels, step, count;
};

template <class T>
HWY_NOINLINE void widen(const T* first, PartialVectors parts, T* vectors) {
  for (Index i = 0; i < parts.pixels; ++i) {
    store(load_first(first + i * parts.step, parts.count), vectors + i * kLanes<T>);
  }
}

template <class T>
HWY_NOINLINE void end_spilled(const T* sums, PartialVectors parts, T* first, const Ending& ending) {
  const Ender<T> ender(ending);
  for (Index i = 0; i < parts.pixels; ++i) {
    Vector<T> sum = load(sums + i * kLanes<T>);
    ender.template end_each<1>(&sum, first + i * parts.step, 0, parts.count);
  }
}

/// Each element of the source is read once for all the pixels whose `kTaps` neighbouring taps
/// reach it.
template <class T, Spread kSpread, Index kPixels, SlidingWindow kWindow>
class SlidingLoops {
 public:
  static void convolve(const SlidingBox& job) {
    const SlidingBox box = job;
    const Ender<T> ender(*box.ending);
    for (const SlidingLine& line : box.lines) {
      for (const SlidingVector& vector : box.vectors) {
        const Index count = kSpread == Spread::own ? kLanes<T> : vector.count;
        if (box.fetches && starts_line(vector)) fetch_ahead(box, line, vector);
        const V bias = ender.bias(vector.result, count);
        V sums[kPixels + kSpares];
        GRAFT_UNROLL
        for (Index i = 0; i < kPixels + kSpares; ++i) {
          sums[i] = i < kPixels ? bias : splat<T>(0);
        }
        slide<false>(sums, box, line, vector);
        GRAFT_UNROLL
        for (Index i = kPixels; i < kPixels + kSpares; ++i) {
          sums[i - kPixels] = Add(sums[i - kPixels], sums[i]);
        }
        T* const result = static_cast<T*>(box.result) + line.result + vector.result;
        if (kHasMaskedMemory || count == kLanes<T>) {
          ender.template end_each<kPixels>(sums, result, box.result_step,
                                           kHasMaskedMemory ? count : kLanes<T>);
        } else {
          T spilled[kPixels * kLanes<T>];
          GRAFT_UNROLL
          for (Index i = 0; i < kPixels; ++i) {
            store(sums[i], spilled + i * kLanes<T>);
          }
          end_spilled(spilled, {kPixels, box.result_step, count}, result, *box.ending);
        }
      }
    }
  }

  static void add_filter_gradient(const SlidingBox& job) {
    const SlidingBox box = job;
    for (const SlidingLine& line : box.lines) {
      for (const SlidingVector& vector : box.vectors) {
        const Index count = kSpread == Spread::own ? kLanes<T> : vector.count;
        const T* const image = static_cast<const T*>(box.result) + vector.result;
        if (box.fetches && starts_line(vector)) {
          fetch_ahead(box, line, vector);
          fetch<kPixels>({image + line.result_ahead, box.result_step});
        }
        Walk dy(image + line.result, box.result_step);
        T widened[kPixels * kLanes<T>];
        if (!kHasMaskedMemory && count < kLanes<T>) {
          widen(dy.at(0), {kPixels, box.result_step, count}, widened);
          dy = {widened, kLanes<T>};
        }
        V slopes[kPixels];
        GRAFT_UNROLL
        for (Index i = 0; i < kPixels; ++i) {
          slopes[i] = kHasMaskedMemory ? load_first(dy.at(i), count) : load(dy.at(i));
        }
        slide<true>(slopes, box, line, vector);
      }
    }
  }

 private:
  using V = Vector<T>;
  using Source = Spreader<T, kSpread>;
  static constexpr Index kTaps = kWindow.taps, kReach = kWindow.reach(kPixels);
  /// Where many terms would wait for one another, odd taps get sums of their own, for as many
  /// pixels as registers allow.
  static constexpr Index kSpares = kSpread == Spread::single && kTaps > 1
                                       ? std::min(kPixels, kRegisters - kPixels - kTaps - 1)
                                       : 0;

  /// Whether it is the first of those that share a line of the cache, and so is the one to fetch
  /// it.
  static HWY_INLINE bool starts_line(const SlidingVector& vector) {
    constexpr std::size_t kLine = 64 / sizeof(T);
    if constexpr (kSpread != Spread::own || kLanes<T> == kLine) return true;
    return static_cast<std::size_t>(vector.source) % kLine < kLanes<T>;
  }

  /// Asks for the part of the source that the next line will be the first to read.
  static HWY_INLINE void fetch_ahead(const SlidingBox& box, const SlidingLine& line,
                                     const SlidingVector& vector) {
    const T* const source = static_cast<const T*>(box.source) + box.columns[0].source;
    for (const Index row : line.ahead) {
      fetch<kReach>({source + row + vector.source, box.source_step});
    }
  }

  template <Index kCount>
  static HWY_INLINE void fetch(Walk<const T> pixels) {
    _Pragma("GCC unroll 32") for (Index i = 0; i < kCount; ++i) {
      __builtin_prefetch(pixels.at(i));
    }
  }

  /// Takes the run through all its taps and terms.
  template <bool kToTaps>
  static HWY_INLINE void slide(V* pixels, const SlidingBox& box, const SlidingLine& line,
                               const SlidingVector& vector) {
    const Source first_term(box, vector.first_lane);
    for (const SlidingTap& column : kTaps == 1 ? box.columns : box.columns.first(1)) {
      const T* const sources = static_cast<const T*>(box.source) + vector.source + column.source;
      T* const all_weights = static_cast<T*>(box.weights) + vector.weights + column.weight;
      for (const SlidingTap& row : line.taps) {
        const T* source = opaque(sources + row.source);
        T* weights = opaque(all_weights + row.weight);
        Source spreader = first_term;
        for (Index left = Source::terms_of(box); left > 0; --left, weights += box.term_weights) {
          multiply<kToTaps>(pixels, weights, spreader, {source, box.source_step},
                            opaque(column.inside));
          spreader.next_term(source);
        }
      }
    }
  }

  /// Adds each product of the source with a pixel to its tap, or with a tap to its pixel.
  template <bool kToTaps>
  static HWY_INLINE void multiply(V* pixels, T* weights, const Source& spreader,
                                  Walk<const T> source, unsigned inside) {
    V taps[kTaps];
    GRAFT_UNROLL
    for (Index i = 0; i < kTaps; ++i) {
      taps[i] = load_once(weights + i * kLanes<T>);
    }
    _Pragma("GCC unroll 32") for (Index i = 0; i < kReach; ++i) {
      const T* const address = source.at(i);
      const bool may_be_padding = kTaps == 1 || i < kTaps / 2 || i >= kReach - kTaps / 2;
      if (may_be_padding && HWY_UNLIKELY(((inside >> i) & 1) == 0)) continue;
      const V element = spreader.read(address);
      GRAFT_UNROLL
      for (Index tap = 0; tap < kTaps; ++tap) {
        const Index pixel = kWindow.pixel_of(i, tap);
        if (pixel < 0 || pixel >= kPixels) continue;
        V& sum = kToTaps ? taps[tap] : pixels[(pixel < kSpares ? tap % 2 * kPixels : 0) + pixel];
        sum = MulAdd(element, kToTaps ? pixels[pixel] : taps[tap], sum);
      }
    }
    if constexpr (kToTaps) {
      GRAFT_UNROLL
      for (Index i = 0; i < kTaps; ++i) {
        store(taps[i], weights + i * kLanes<T>);
      }
    }
  }
};

}  // namespace graft::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
