#pragma once

#include "peers/work.hpp"

namespace bench {

Runner onednn_activation(const ActivationWork& work);
Runner onednn_gemm(const GemmWork& work);
/// In the layouts that oneDNN chooses. Converting to and from them is not timed.
Runner onednn_convolution(const ConvolutionWork& work);

}  // namespace bench
