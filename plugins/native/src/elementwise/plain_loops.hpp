// The instructions that have no hand-vectorised form: casts, and those on integers and bools.
#pragma once

#include "machine.hpp"

namespace graft::native {

BlockLoop cast_loop(DType from, DType to, const Machine& machine);

/// `dtype` is that of the instruction's last argument.
BlockLoop integer_loop(Opcode opcode, DType dtype, const Machine& machine);

}  // namespace graft::native
