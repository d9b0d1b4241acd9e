#pragma once

#include "peers/work.hpp"

namespace bench {

/// Sets its thread count, and says on stderr which kernels it has picked.
void set_up_openblas(std::size_t threads);

Runner openblas_gemm(const GemmWork& work);
Runner openblas_vectors(const VectorWork& work);

}  // namespace bench
