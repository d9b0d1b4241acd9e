// Compiled once for each instruction set.
#include "simd/image/depthwise.hpp"
#include "simd/image/winograd.hpp"

namespace graft::native::HWY_NAMESPACE {
namespace {

template <class T, Index kTaps, Index kStride, Index... kLessOne>
constexpr DepthwiseRoutines depthwise_routines(std::integer_sequence<Index, kLessOne...> /*runs*/) {
  return {kTaps,
          kStride,
          {DepthwiseLoops<T, kLessOne + 1, kTaps, kStride>::convolve...},
          {DepthwiseLoops<T, kLessOne + 1, kTaps, kStride>::add_filter_gradient...}};
}

/// Windows of their own are worth their time to compile only where speed is sought.
template <class T>
constexpr auto kDepthwise = [] {
  constexpr auto kRuns = std::make_integer_sequence<Index, kMaxRunPixels>();
  if constexpr (kIsTuned<T>) {
    return std::array{depthwise_routines<T, 1, 1>(kRuns), depthwise_routines<T, 3, 1>(kRuns),
                      depthwise_routines<T, 3, 2>(kRuns), depthwise_routines<T, 5, 1>(kRuns)};
  } else {
    return std::array{depthwise_routines<T, 1, 1>(kRuns)};
  }
}();

template <class T>
constexpr ImageFloatRoutines kFloatImages{
    end_pixels<T>,
    {kWinogradRoutines<T, TwoResults<T>>, kWinogradRoutines<T, FourResults<T>>},
    kDepthwise<T>};

}  // namespace

extern constinit const ImageRoutines kImageRoutines{kFloatImages<float>, kFloatImages<double>};

}  // namespace graft::native::HWY_NAMESPACE
