// Exact products of 8-bit integers. Results are int32, and wrap.
#pragma once

#include <graft/graph/image.hpp>

namespace graft {

/// Stands for `values - zero`. Both are int8, or both uint8.
struct Quantised {
  Array values;
  Array zero{};  ///< None for 0. It broadcasts to the values, and is constant along each sum.
};

/// As `matmul`.
Array integer_matmul(const Quantised& a, const Quantised& b);

/// As `convolution`. x has one zero point, and w one for all filters or one for each.
Array integer_convolution(const Quantised& x, const Quantised& w,
                          const ConvolutionOptions& options = {});

}  // namespace graft
