#pragma once

#include "elementwise/schedule.hpp"

namespace graft::native {

/// Whether a chain can walk the boxes a row at a time.
bool has_long_rows(const Tiling& tiling);

/// Whether that would spare a copy, of an operand whose rows lie apart or repeat one element.
bool gains_from_rows(const Tiling& tiling, std::size_t operand_count);

/// Replaces the computations of each box by one action, which follows the schedule's links.
void link_actions(Schedule& schedule, const Tiling& tiling);

}  // namespace graft::native
