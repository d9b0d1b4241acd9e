// Compiled once for each instruction set.
#include "simd/image/depthwise.hpp"
#include "simd/image/winograd.hpp"

namespace graft::native::HWY_NAMESPACE {
namespace {

template <class T, Index... kLessOne>
constexpr ImageFloatRoutines routines_of(std::integer_sequence<Index, kLessOne...> /*pixels*/) {
  return {{kWinogradRoutines<T, TwoResults<T>>, kWinogradRoutines<T, FourResults<T>>},
          {DepthwiseLoops<T, kLessOne + 1>::convolve...},
          {DepthwiseLoops<T, kLessOne + 1>::add_filter_gradient...}};
}

constexpr auto kRuns = std::make_integer_sequence<Index, kMaxRunPixels>();

}  // namespace

extern constinit const ImageRoutines kImageRoutines{routines_of<float>(kRuns),
                                                    routines_of<double>(kRuns)};

}  // namespace graft::native::HWY_NAMESPACE
