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

/// What the lanes of a vector of results take from a pixel of the source, for one term of their
/// sums.
enum class Spread {
  own,     ///< Each its own channel, in a depthwise convolution.
  picked,  ///< A channel of each one's group. All of those lie within one vector.
  single,  ///< The same channel, since all are of one group. The source may have any strides.
};

/// A vector of the result's channels, and where its operands start.
struct SlidingVector {
  Index source, result, weights;
  std::int32_t count;       ///< Of the lanes that matter.
  std::int32_t first_lane;  ///< Of the source's vector, from which picks count.
};

/// Neighbouring taps, or their place on some of the axes.
struct SlidingTap {
  Index source, weight;  ///< The first one's offsets.
  unsigned inside;       ///< A bit for each element that a run reaches, if it is not padding.
};

/// A line of the result along its last axis.
struct SlidingLine {
  Index result, result_ahead;  ///< Its offset, and the next line's.
  std::span<const SlidingTap> taps;
  std::span<const Index> ahead;  ///< The rows of the source that the next line adds.
};

/// A run of evenly spaced pixels in each of some lines. Its taps are each of the line's added to
/// each column.
struct SlidingBox {
  const void* source;
  void* weights;  ///< The filter gradient adds to them.
  void* result;   ///< The filter gradient reads it.
  const Ending* ending;
  std::span<const SlidingLine> lines{};
  std::span<const SlidingTap> columns{};
  std::span<const SlidingVector> vectors{};
  Index source_step = 0, result_step = 0;
  Index terms = 1, term_step = 0, term_weights = 0;  ///< And their strides in the two operands.
  const std::int32_t* picks = nullptr;               ///< Each lane's source for the first term.
  Index channels = 0;  ///< Of the source. Only picks under a mask allow less than a vector.

  bool fetches = false;  ///< Whether to ask for each next line early.
};
using SlidingRoutine = void (*)(const SlidingBox& box);

/// Two multiply-adds a cycle with a latency of four need this many sums.
inline constexpr Index kMaxRunPixels = 8;

/// How the pixels of a run meet the elements of the source that it reaches.
struct SlidingWindow {
  Index taps;    ///< That lie side by side.
  Index stride;  ///< Between two pixels' elements.
  /// Then the stride lies between two elements' pixels, as in a data gradient. The first element's
  /// window starts one pixel before the run.
  bool scatters = false;

  constexpr Index reach(Index pixels) const {
    return scatters ? pixels / stride + 1 : (pixels - 1) * stride + taps;
  }
  /// Negative if there is none.
  constexpr Index pixel_of(Index element, Index tap) const {
    if (scatters) return element * stride + (taps - 1 - tap) - 1;
    return (element - tap) % stride == 0 ? (element - tap) / stride : -1;
  }
  friend bool operator==(const SlidingWindow&, const SlidingWindow&) = default;
};

/// The loops for one window, by a run's pixels, less one. Unless it has one tap, a run has one
/// column, and no more than `taps / 2` elements of padding at either end.
struct SlidingRoutines {
  SlidingWindow window;
  std::array<SlidingRoutine, kMaxRunPixels> convolve, add_filter_gradient;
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
  /// By spread. Those that take one tap at a time serve any window.
  std::array<std::span<const SlidingRoutines>, 3> sliding;
};

struct ImageRoutines {
  ImageFloatRoutines f32, f64;
};

}  // namespace graft::native
