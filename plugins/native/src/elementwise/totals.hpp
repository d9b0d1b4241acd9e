#pragma once

#include <graft/capabilities/reduce.hpp>

#include "machine.hpp"
#include "simd/row_routines.hpp"

namespace graft::native {

/// How one reduction of one dtype keeps its running totals. Each function takes `count` of them.
struct Totals {
  Index bytes;
  void (*start)(void* totals, Index count);
  FoldRoutines fold;
  /// Takes in the totals of elements that come later.
  void (*merge)(void* totals, const void* later, Index count);
  void (*finish)(void* results, const void* totals, Index count);
};

Totals totals_for(Reduction reduction, DType dtype, const Machine& machine);

}  // namespace graft::native
