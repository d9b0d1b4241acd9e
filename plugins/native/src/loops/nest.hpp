// Loop nests over strided operands, which is what every operation here comes down to.
#pragma once

#include <cstdlib>
#include <span>
#include <utility>
#include <vector>

#include "loops/range.hpp"

namespace graft::native {

/// One loop: how often it runs, and how far each operand moves at each turn.
template <class Strides>
struct BasicAxis {
  Index extent;
  Strides strides;
};

using Offsets = std::array<Index, 3>;
using Axis = BasicAxis<Offsets>;

/// Loops from the outermost to the innermost. With none, there is one position.
using Nest = std::vector<Axis>;

template <class Axes>
Index volume(const Axes& axes) {
  Index count = 1;
  for (const auto& axis : axes) {
    count *= axis.extent;
  }
  return count;
}

/// Rewrites axes as the fewest that give the same positions in the same order, and returns those.
template <class Strides>
std::span<BasicAxis<Strides>> merge_in_place(std::span<BasicAxis<Strides>> axes) {
  std::size_t count = 0;
  for (const BasicAxis<Strides>& axis : axes) {
    if (axis.extent == 1) continue;
    const auto continues = [&](Index outer, Index inner) { return outer == inner * axis.extent; };
    if (count > 0 && std::ranges::equal(axes[count - 1].strides, axis.strides, continues)) {
      axes[count - 1] = {axes[count - 1].extent * axis.extent, axis.strides};
    } else {
      axes[count++] = axis;
    }
  }
  return axes.first(count);
}

template <class Axes>
Axes merged(Axes axes) {
  axes.resize(merge_in_place(std::span(axes)).size());
  return axes;
}

/// Orders axes as one operand lies in memory. Those along which it repeats go outermost.
template <class Axes>
Axes ordered_by(Axes axes, std::size_t operand) {
  std::ranges::stable_sort(axes, std::greater(), [&](const auto& axis) {
    return static_cast<std::uint64_t>(std::abs(axis.strides[operand])) - 1;
  });
  return axes;
}

inline void advance(Offsets& offsets, const Axis& axis, Index turns) {
  offsets[0] += axis.strides[0] * turns;
  offsets[1] += axis.strides[1] * turns;
  offsets[2] += axis.strides[2] * turns;
}

/// Calls `visit(offsets, turn)` for a range of the positions, in order. `turn` counts along the
/// innermost axis.
template <class Visit>
void for_each_position(std::span<const Axis> nest, Range range, Visit visit) {
  if (nest.empty()) return visit(Offsets{}, Index{0});
  // No nest is deeper than a tensor's eight axes and one that was split.
  std::array<Index, 9> turns{};
  Offsets start{};
  const std::size_t last = nest.size() - 1;
  for (Index axis = static_cast<Index>(last), rest = range.first; rest > 0; --axis) {
    turns[axis] = rest % nest[axis].extent;
    rest /= nest[axis].extent;
    if (axis != static_cast<Index>(last)) advance(start, nest[axis], turns[axis]);
  }
  const Axis inner = nest[last];
  for (Index left = range.size(), turn = turns[last]; left > 0; turn = 0) {
    const Index stop = std::min(inner.extent, turn + left);
    left -= stop - turn;
    Offsets offsets = start;
    for (advance(offsets, inner, turn); turn < stop; ++turn) {
      visit(offsets, turn);
      advance(offsets, inner, 1);
    }
    for (std::size_t axis = last; axis-- > 0;) {
      advance(start, nest[axis], 1);
      if (++turns[axis] < nest[axis].extent) break;
      advance(start, nest[axis], -turns[axis]);
      turns[axis] = 0;
    }
  }
}

}  // namespace graft::native
