#pragma once

#include <graft/kernel_source/plan.hpp>

#include "device.hpp"

namespace graft::opencl {

/// The device as the generator sees it, with the dialect of OpenCL C 1.2.
kernel_source::Target target_of(const Device& device);

/// The compiler's options that go with that dialect.
std::string build_options(const Device& device);

}  // namespace graft::opencl
