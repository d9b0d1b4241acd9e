// One instruction set's loops for convolutions of channels-last images. Vectors lie along the
// channels, of which there must be at least a vector's, since a ragged end steps back.
#pragma once

#include <span>

#include "simd/routines.hpp"

namespace graft::native {

/// The three transforms of Winograd's method for 3 x 3 taps. A patch of `side` by `side` pixels has
/// as many points, which lie `point_stride` apart, and gives `side - 2` by `side - 2` results.
struct WinogradRoutines {
  Index side;
  /// `pixels` are a patch's, row by row.
  void (*patch)(void* points, Index point_stride, const void* const* pixels, Index channels);
  /// From taps as [channel][tap][width], to [channel][width] at each point. `width` is in whole
  /// vectors.
  void (*filters)(void* points, Index point_stride, const void* taps, Index channels, Index width);
  /// Writes the filters from `first` to `last` of each pixel that is not null.
  void (*results)(void* const* pixels, const void* points, Index point_stride, Index first,
                  Index last, const Ending& ending);
};

/// A tap of a depthwise convolution, or its part on some of the axes.
struct DepthwiseTap {
  Index source, weight;  ///< Offsets.
  unsigned pixels;       ///< A bit for each pixel of the run at which it lies inside the source.
};

/// Evenly spaced pixels of the result. Their taps are each row added to each column.
struct DepthwiseRun {
  const void* source;
  void* weights;  ///< The filter gradient adds to them.
  void* result;   ///< The filter gradient reads it.
  std::span<const DepthwiseTap> rows, columns;
  Index source_step, result_step;
  Index channels;
  const Ending* ending;
};
using DepthwiseRoutine = void (*)(const DepthwiseRun& run);

/// Two multiply-adds a cycle with a latency of four need this many sums.
inline constexpr Index kMaxRunPixels = 8;

struct ImageFloatRoutines {
  std::array<WinogradRoutines, 2> winograd;
  /// By a run's pixels, less one.
  std::array<DepthwiseRoutine, kMaxRunPixels> depthwise, depthwise_filter_gradient;
};

struct ImageRoutines {
  ImageFloatRoutines f32, f64;
};

}  // namespace graft::native
