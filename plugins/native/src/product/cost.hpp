#pragma once

#include "product/mapping.hpp"

namespace graft::native {

/// Gives a mapping its best tile shape and its cycles. The model is a core that starts two
/// multiply-adds and two loads each cycle; it only has to rank mappings of one problem.
void fit_tile_and_count_cycles(Mapping& mapping, const FloatRoutines& floats,
                               const Machine& machine, bool constant_b);

}  // namespace graft::native
