#pragma once

#include "peers/work.hpp"

namespace bench {

Runner eigen_activation(const ActivationWork& work);
Runner eigen_gemm(const GemmWork& work);

}  // namespace bench
