#pragma once

#include "elementwise/schedule.hpp"

namespace graft::native {

/// Whether a chain can walk the boxes a row at a time.
bool has_long_rows(const Tiling& tiling);

/// Whether each row of a stream is consecutive, or repeats one element.
bool has_plain_rows(const Tiling& tiling, std::size_t stream);

/// Whether walking by rows would spare a copy, of an operand whose rows lie apart or repeat one
/// element.
bool gains_from_rows(const Tiling& tiling, std::size_t operand_count);

/// Larger boxes than `usual`, if a chain needs no buffer for them. It reads or writes the first
/// `operand_count` streams, and boxes follow stream `leader`.
Tiling::Limits limits_for_chain(const Expression& expression, std::size_t operand_count,
                                std::size_t leader, Tiling::Limits usual);

/// Replaces the computations of each box by one action, which follows the schedule's links.
void link_actions(Schedule& schedule, const Tiling& tiling, const Machine& machine);

}  // namespace graft::native
