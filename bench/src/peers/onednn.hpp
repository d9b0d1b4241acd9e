#pragma once

#include "peers/work.hpp"

namespace bench {

Runner onednn_activation(const ActivationWork& work);
Runner onednn_gemm(const GemmWork& work);

}  // namespace bench
