// CLBlast and OpenCL called directly, on the device that the runtime's "opencl" has chosen.
#pragma once

#include "peers/work.hpp"

namespace bench {

Runner clblast_gemm(const graft::Runtime& runtime, const GemmWork& work);
Runner clblast_vectors(const graft::Runtime& runtime, const VectorWork& work);

/// Makes a buffer like the tensor, uploads to it, and frees it.
Runner opencl_allocation(const graft::Runtime& runtime, const graft::Tensor& tensor);
/// Uploads the tensor and downloads it again.
Runner opencl_round_trip(const graft::Runtime& runtime, const graft::Tensor& tensor);

}  // namespace bench
