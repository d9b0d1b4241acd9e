// Operations on images, whose axes are [batch, channels] and 1 to 3 spatial ones.
#pragma once

#include <graft/abi/params/image.h>

#include <graft/graph/array.hpp>

namespace graft {

/// One number for every spatial axis, or one for each.
struct PerAxis : Dims {
  PerAxis() = default;
  PerAxis(std::int64_t value) : Dims{value} {}
  PerAxis(std::initializer_list<std::int64_t> values) : Dims(values) {}
  PerAxis(const Dims& values) : Dims(values) {}

  /// One number for each of `rank` axes. Throws if it has another count.
  Dims for_rank(std::size_t rank) const;
};

struct ConvolutionOptions {
  PerAxis stride = 1;
  PerAxis padding = 0;
  PerAxis padding_after{};  ///< If it differs from `padding`.
  PerAxis dilation = 1;
  std::int64_t groups = 1;
};

/// The cross-correlation of x with the filters w [filters, channels / groups, taps...].
Array convolution(const Array& x, const Array& w, const ConvolutionOptions& options = {});

/// The transpose of `convolution` as a linear map of x, with the same w and options. A stride makes
/// the result's size ambiguous: `output_padding` adds to the smallest.
Array transposed_convolution(const Array& y, const Array& w, const ConvolutionOptions& options = {},
                             const PerAxis& output_padding = 0);

struct PoolOptions {
  PerAxis stride{};  ///< If it differs from the window's size.
  PerAxis padding = 0;
  PerAxis padding_after{};  ///< If it differs from `padding`.
  PerAxis dilation = 1;
};

Array max_pool(const Array& x, const PerAxis& size, const PoolOptions& options = {});

/// Padding counts towards a window's size only if `count_padding` is set.
Array average_pool(const Array& x, const PerAxis& size, const PoolOptions& options = {},
                   bool count_padding = false);

/// Local response normalisation across channels; see graft::Lrn.
Array lrn(const Array& x, const graft_lrn_params& params = {});

}  // namespace graft
