// The instructions that have no hand-vectorised form: casts, and those on integers and bools.
#pragma once

#include "simd/routines.hpp"

namespace graft::native {

BlockLoop cast_loop(DType from, DType to);

/// `dtype` is that of the instruction's last argument.
BlockLoop integer_loop(Opcode opcode, DType dtype);

}  // namespace graft::native
