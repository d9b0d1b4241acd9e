// Layers on images, whose axes are [batch, channels] and 1 to 3 spatial ones.
#pragma once

#include <graft/graph/image.hpp>
#include <graft/nn/layer.hpp>

namespace graft::nn {

struct ConvOptions {
  PerAxis stride = 1;
  PerAxis padding = 0;
  PerAxis padding_after{};  ///< If it differs from `padding`.
  PerAxis dilation = 1;
  std::int64_t groups = 1;
  bool bias = true;
};

/// A convolution with `filters` windows of `size`.
Layer conv(std::int64_t filters, const PerAxis& size, const ConvOptions& options = {});

/// The transpose of `conv` as a linear map, which a stride makes enlarge an image. The stride also
/// makes the result's size ambiguous: `output_padding` adds to the smallest.
Layer transposed_conv(std::int64_t filters, const PerAxis& size, const ConvOptions& options = {},
                      const PerAxis& output_padding = 0);

Layer max_pool(const PerAxis& size, const PoolOptions& options = {});
/// Padding counts towards a window's size if `count_padding` is set.
Layer average_pool(const PerAxis& size, const PoolOptions& options = {}, bool count_padding = true);

/// Over all the spatial axes, which leaves [batch, channels].
Layer global_max_pool();
Layer global_average_pool();

/// Adds so many elements before and after each spatial axis.
Layer pad(const PerAxis& before, const PerAxis& after, double value = 0);
inline Layer pad(const PerAxis& both) { return pad(both, both); }

/// Removes so many elements from the start and the end of each spatial axis.
Layer crop(const PerAxis& before, const PerAxis& after);
inline Layer crop(const PerAxis& both) { return crop(both, both); }

}  // namespace graft::nn
