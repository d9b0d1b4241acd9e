// Reductions over some axes, which count from the end if negative, or over all if none are given.
#pragma once

#include <graft/graph/array.hpp>

namespace graft {

/// Which axes to reduce: `{}` for all, `1`, or `{0, 2}`. An empty Axes reduces none.
struct Over {
  Over() = default;
  Over(std::int64_t axis) : axes(Axes{axis}) {}
  Over(std::initializer_list<std::int64_t> listed) : axes(listed) {}
  Over(const Axes& listed) : axes(listed) {}

  std::optional<Axes> axes;
};

/// Bools and integers narrower than 64 bits add up as int64.
Array sum(const Array& x, const Over& over = {}, bool keepdims = false);
/// The mean of bools or integers is float64.
Array mean(const Array& x, const Over& over = {}, bool keepdims = false);
Array min(const Array& x, const Over& over = {}, bool keepdims = false);
Array max(const Array& x, const Over& over = {}, bool keepdims = false);

/// The int64 position along an axis of the first NaN, or else of the first best element.
Array argmin(const Array& x, std::int64_t axis, bool keepdims = false);
Array argmax(const Array& x, std::int64_t axis, bool keepdims = false);

}  // namespace graft
