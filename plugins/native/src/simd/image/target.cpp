// Compiled once for each instruction set.
#include "simd/image/sliding.hpp"
#include "simd/image/winograd.hpp"

namespace graft::native::HWY_NAMESPACE {
namespace {

template <class T, Spread kSpread, SlidingWindow kWindow, Index... kLessOne>
constexpr SlidingRoutines sliding_routines(std::integer_sequence<Index, kLessOne...> /*runs*/) {
  SlidingRoutines routines{
      kWindow, {SlidingLoops<T, kSpread, kLessOne + 1, kWindow>::convolve...}, {}};
  if constexpr (!kWindow.scatters) {
    routines.add_filter_gradient = {
        SlidingLoops<T, kSpread, kLessOne + 1, kWindow>::add_filter_gradient...};
  }
  return routines;
}

template <class T, Spread kSpread, SlidingWindow... kWindows>
constexpr std::array<SlidingRoutines, sizeof...(kWindows)> with_windows() {
  return {sliding_routines<T, kSpread, kWindows>(
      std::make_integer_sequence<Index, kMaxRunPixels>())...};
}

/// Windows of their own are worth their code only where speed is sought, and where networks have
/// them. One tap at a time on single elements would load more than a register tile does.
template <class T, Spread kSpread>
constexpr auto kSliding = [] {
  using W = SlidingWindow;
  constexpr W kAny{1, 1};
  // NOLINTBEGIN(modernize-avoid-c-style-cast): it takes the substituted kSpread for a cast.
  if constexpr (kIsTuned<T> && kSpread == Spread::own) {
    return with_windows<T, kSpread, kAny, W{3, 1}, W{3, 2}, W{3, 2, true}, W{5, 1}, W{5, 2},
                        W{7, 1}>();
  } else if constexpr (kIsTuned<T> && kSpread == Spread::picked) {
    return with_windows<T, kSpread, kAny, W{3, 1}, W{3, 2}, W{3, 2, true}>();
  } else if constexpr (kIsTuned<T>) {
    return with_windows<T, kSpread, W{3, 1}, W{3, 2}, W{3, 2, true}, W{5, 1}>();
  } else if constexpr (kSpread == Spread::own || (kSpread == Spread::picked && kLanes<T> > 2)) {
    return with_windows<T, kSpread, kAny>();
  } else {
    return with_windows<T, kSpread>();
  }
  // NOLINTEND(modernize-avoid-c-style-cast)
}();

template <class T>
constexpr ImageFloatRoutines kFloatImages{
    end_pixels<T>,
    {kWinogradRoutines<T, TwoResults<T>>, kWinogradRoutines<T, FourResults<T>>},
    {kSliding<T, Spread::own>, kSliding<T, Spread::picked>, kSliding<T, Spread::single>}};

}  // namespace

extern constinit const ImageRoutines kImageRoutines{kFloatImages<float>, kFloatImages<double>};

}  // namespace graft::native::HWY_NAMESPACE
