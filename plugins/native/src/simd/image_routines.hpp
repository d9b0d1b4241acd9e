// One instruction set's loops for convolutions of channels-last images. Vectors lie along the
// channels, of which there must be at least a vector's, since a ragged end steps back.
#pragma once

#include <span>

#include "simd/routines.hpp"

namespace graft::native {

/// The transforms of Winograd's method for 3 x 3 taps. A patch of `side` by `side` pixels has
/// as many points, which lie `point_stride` apart, and gives `side - 2` by `side - 2` results.
struct WinogradRoutines {
  Index side;
  /// `pixels` are a patch's, row by row. Its channels from `first` to `last` start at `points`.
  using FromPixels = void (*)(void* points, Index point_stride, const void* const* pixels,
                              Index first, Index last);
  FromPixels patch;
  /// From taps as [channel][tap][width], to [channel][width] at each point. `width` is in whole
  /// vectors. The taps are read in reverse if they are `turned`.
  void (*filters)(void* points, Index point_stride, const void* taps, Index channels, Index width,
                  bool turned);
  /// Writes the filters from `first` to `last` of each pixel that is not null.
  void (*results)(void* const* pixels, const void* points, Index point_stride, Index first,
                  Index last, const Ending& ending);

  /// The transposes of `results` and of `filters`, for the filter gradient.
  FromPixels slopes;
  void (*taps)(void* taps, Index tap_stride, const void* points, Index point_stride, Index filters);
};

/// Neighbouring taps of a depthwise convolution, or their place on some of the axes.
struct DepthwiseTap {
  Index source, weight;  ///< The first one's offsets.
  unsigned inside;       ///< A bit for each element that a run reaches, if it is not padding.
};

/// Evenly spaced pixels of the result. Their taps are each row added to each column.
struct DepthwiseRun {
  const void* source;
  void* weights;  ///< The filter gradient adds to them.
  void* result;   ///< The filter gradient reads it.
  const Ending* ending;
  std::span<const DepthwiseTap> rows{}, columns{};
  Index source_step = 0, weight_step = 0, result_step = 0;
  Index channels = 0;
};
using DepthwiseRoutine = void (*)(const DepthwiseRun& run);

/// Two multiply-adds a cycle with a latency of four need this many sums.
inline constexpr Index kMaxRunPixels = 8;

/// Loops that take `taps` neighbouring taps at once, for pixels that lie `stride` elements apart in
/// the source. They are listed by a run's pixels, less one.
struct DepthwiseRoutines {
  Index taps, stride;
  std::array<DepthwiseRoutine, kMaxRunPixels> convolve, add_filter_gradient;
};

/// Complete sums for some filters of evenly spaced pixels. A pixel's sums start at filter `first`.
struct PixelSums {
  void* result;
  const void* sums;
  Index result_step, sums_step, pixels;
  Index first, last;
};

struct ImageFloatRoutines {
  void (*end_pixels)(const PixelSums& line, const Ending& ending);
  std::array<WinogradRoutines, 2> winograd;
  /// The first takes one tap at a time, and so serves any window.
  std::span<const DepthwiseRoutines> depthwise;
};

struct ImageRoutines {
  ImageFloatRoutines f32, f64;
};

}  // namespace graft::native
