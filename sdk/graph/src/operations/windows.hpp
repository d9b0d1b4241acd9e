// Sliding windows as columns, which is what convolution and pooling lower to.
#pragma once

#include <graft/capabilities/columns.hpp>
#include <graft/graph/image.hpp>

#include "operations/call.hpp"

namespace graft::detail {

using Windows = graft_pool_params;

/// [batch, channels, taps, positions]
Array columns_of(const Array& x, const Windows& windows);
/// The transpose of `columns_of`, for an image of this shape.
Array sum_of_columns(const Array& columns, const Windows& windows, const Shape& image);
/// Int64 [taps, positions]: the pixel that each tap reads, or one past the last for padding.
Array tap_pixels(const Windows& windows, const Shape& image);
/// Bool [taps, positions]: whether the tap lies in the image, and not in its padding.
Array taps_inside(const Windows& windows, const Shape& image);

/// Windows with one entry for each of `rank` spatial axes. `options` has their padding and
/// dilation.
template <class Options>
Windows windows_of(const PerAxis& size, const PerAxis& stride, const Options& options,
                   std::size_t rank) {
  const auto spread = [&](const PerAxis& values, std::int64_t* target) {
    for (const std::int64_t value : values.for_rank(rank)) {
      *target++ = value;
    }
  };
  Windows windows;
  spread(size, windows.size);
  spread(stride, windows.window.stride);
  spread(options.dilation, windows.window.dilation);
  spread(options.padding, windows.window.pad_before);
  spread(options.padding_after.empty() ? options.padding : options.padding_after,
         windows.window.pad_after);
  return windows;
}

/// The axes after the batch and the channels.
inline Shape spatial_shape(const Shape& image) { return image.subrange(2, image.size()); }

}  // namespace graft::detail
