#pragma once

#include "simd/integer_routines.hpp"
#include "simd/lanes.hpp"

namespace graft::native::HWY_NAMESPACE {

const IntegerRoutines& integer_routines();

}  // namespace graft::native::HWY_NAMESPACE
