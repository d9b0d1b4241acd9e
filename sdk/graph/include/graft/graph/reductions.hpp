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
/// Likewise.
Array prod(const Array& x, const Over& over = {}, bool keepdims = false);
/// The mean of bools or integers is float64.
Array mean(const Array& x, const Over& over = {}, bool keepdims = false);
Array min(const Array& x, const Over& over = {}, bool keepdims = false);
Array max(const Array& x, const Over& over = {}, bool keepdims = false);

/// Whether every element, or any, is not zero.
Array all(const Array& x, const Over& over = {}, bool keepdims = false);
Array any(const Array& x, const Over& over = {}, bool keepdims = false);

/// The squared distances from the mean, summed and divided by their count less `ddof`.
Array var(const Array& x, const Over& over = {}, bool keepdims = false, std::int64_t ddof = 0);
/// log(sum(exp(x))), without overflow.
Array logsumexp(const Array& x, const Over& over = {}, bool keepdims = false);

/// The Euclidean norm of the elements, without overflow. Its gradient at zero is zero.
Array norm(const Array& x, const Over& over = {}, bool keepdims = false);
/// The sum of the magnitudes, and the largest.
Array norm_1(const Array& x, const Over& over = {}, bool keepdims = false);
Array norm_inf(const Array& x, const Over& over = {}, bool keepdims = false);

/// Running sums and products along an axis, with the dtype that `sum` gives.
Array cumsum(const Array& x, std::int64_t axis = -1);
Array cumprod(const Array& x, std::int64_t axis = -1);

/// The int64 position along an axis of the first NaN, or else of the first best element.
Array argmin(const Array& x, std::int64_t axis, bool keepdims = false);
Array argmax(const Array& x, std::int64_t axis, bool keepdims = false);

}  // namespace graft
