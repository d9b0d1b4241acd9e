// Loops for a recurrence on single floats. There the time goes in waiting for each result, so these
// keep it in a register: by way of memory, the wait is several times longer.
#pragma once

#include "simd/routines.hpp"

namespace graft::native {

/// The result of the last instruction on one float. Both members travel in registers.
struct Latest {
  double f64;
  float f32;
};

/// An instruction on one element, which stores its result and returns it too.
using SingleStep = Latest (*)(Latest latest, void* result, const void* a, const void* b);

/// Takes `latest` for each argument whose bit is set. Null if the vector loop has to do.
SingleStep single_step(Opcode opcode, DType dtype, unsigned from_latest);

/// result[t] = result[t - 1] op a[t]. Null for an opcode that has no such loop.
BlockLoop running_loop(Opcode opcode, DType dtype);

/// result[t] = result[t - 1] * a[t] + b[t], which is the form of any derivative of one carry.
BlockLoop running_affine_loop(DType dtype);

}  // namespace graft::native
