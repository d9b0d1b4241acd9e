#pragma once

#include <graft/kernel_source/plan.hpp>

namespace graft::cuda {

/// Any device as the generator sees it, with the dialect of CUDA C++.
kernel_source::Target cuda_target();

}  // namespace graft::cuda
