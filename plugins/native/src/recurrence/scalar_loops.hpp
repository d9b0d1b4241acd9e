// Loops for a recurrence on single floats. There the time goes in waiting for each result, and a
// vector's masked store would make that wait several times longer.
#pragma once

#include "simd/routines.hpp"

namespace graft::native {

/// The instruction on one element, whatever the count; or null if the vector loop has to do.
BlockLoop single_loop(Opcode opcode, DType dtype);

/// result[t] = result[t - 1] op a[t], with the running value in a register. Null for an opcode
/// that has no such loop.
BlockLoop running_loop(Opcode opcode, DType dtype);

/// result[t] = result[t - 1] * a[t] + b[t], which is the form of any derivative of one carry.
BlockLoop running_affine_loop(DType dtype);

}  // namespace graft::native
