#pragma once

#include <graft/abi/params/image.h>

#include <graft/capabilities/capability.hpp>

namespace graft {

using Window = graft_window;

/// The shape [batch, channels, positions...] of a window with `taps` on each spatial axis, sliding
/// over x [batch, any, spatial...]. A position counts only if the window fits the padded input.
inline Shape slid_shape(const Shape& x, std::int64_t channels, const Window& window,
                        const Shape& taps) {
  // Keeps every product below within 64 bits.
  constexpr std::int64_t kLimit = std::int64_t{1} << 30;
  const auto within = [](std::int64_t value, std::int64_t least) {
    return value >= least && value <= kLimit;
  };
  Shape y{x[0], channels};
  for (std::size_t i = 0; i < taps.size(); ++i) {
    expect(within(taps[i], 1) && within(window.stride[i], 1) && within(window.dilation[i], 1),
           "window sizes, strides and dilations must be from 1 to 2^30");
    expect(within(window.pad_before[i], 0) && within(window.pad_after[i], 0),
           "padding must be from 0 to 2^30");
    const std::int64_t padded = window.pad_before[i] + x[2 + i] + window.pad_after[i];
    const std::int64_t reach = (taps[i] - 1) * window.dilation[i] + 1;
    expect(reach <= padded, "the window must fit in the padded input");
    y.push_back((padded - reach) / window.stride[i] + 1);
  }
  return y;
}

/// How many spatial axes an image of this shape has. Throws unless that is 1 to 3.
inline std::size_t spatial_rank(const Shape& x) {
  expect(x.size() >= 3 && x.size() <= 2 + GRAFT_MAX_SPATIAL_RANK,
         "x needs the axes [batch, channels] and 1 to 3 spatial ones");
  return x.size() - 2;
}

}  // namespace graft
