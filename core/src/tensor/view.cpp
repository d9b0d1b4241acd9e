#include <fmt/format.h>

#include <algorithm>
#include <graft/core/view.hpp>
#include <graft/types/operand.hpp>

namespace graft {

View View::transposed(const Axes& order) const {
  View result{{dtype}, offset};
  unsigned seen = 0;
  for (const std::int64_t given : order) {
    const std::size_t axis = resolve_axis(given, rank());
    seen |= 1U << axis;
    result.shape.push_back(shape[axis]);
    result.strides.push_back(strides[axis]);
  }
  if (order.size() != rank() || seen + 1 != 1U << rank()) {
    throw ShapeError(fmt::format("transpose: the order {} must name each axis of {} once",
                                 to_string(order), to_string(shape)));
  }
  return result;
}

View View::sliced(std::int64_t axis, const Slice& slice) const {
  const std::size_t at = resolve_axis(axis, rank());
  const auto [start, stop, step] = slice;
  const bool forwards = step > 0 && 0 <= start && start <= stop && stop <= shape[at];
  const bool backwards = step < 0 && -1 <= stop && stop <= start && start < shape[at];
  if (!forwards && !backwards) {
    throw ShapeError(fmt::format("slice: {}:{}:{} does not lie within axis {} of {}", start, stop,
                                 step, axis, to_string(shape)));
  }
  View result = *this;
  result.shape[at] = start == stop ? 0 : 1 + (stop - start + (forwards ? -1 : 1)) / step;
  if (result.shape[at] > 0) result.offset += start * strides[at];
  if (result.shape[at] > 1) result.strides[at] *= step;
  return result;
}

View View::broadcast(const Shape& target) const {
  element_count(target);
  View result{{dtype, target, Dims::filled(target.size(), 0)}, offset};
  bool fits = rank() <= target.size();
  for (std::size_t axis = 0; fits && axis < rank(); ++axis) {
    const std::size_t to = axis + target.size() - rank();
    fits = shape[axis] == target[to] || shape[axis] == 1;
    if (shape[axis] == target[to]) result.strides[to] = strides[axis];
  }
  if (!fits) {
    throw ShapeError(
        fmt::format("{} cannot be broadcast to {}", to_string(shape), to_string(target)));
  }
  return result;
}

std::optional<View> View::reshaped(const Shape& target) const {
  View result{Layout::dense(dtype, resolve_reshape(shape, target)), offset};
  if (contiguous()) return result;
  // From the innermost axis out, `run` elements lie `stride` apart, and new axes are cut from them.
  std::size_t unused = rank();
  std::int64_t run = 1;
  std::int64_t stride = 1;
  for (std::size_t axis = result.rank(); axis-- > 0;) {
    const std::int64_t extent = result.shape[axis];
    while (run % extent != 0) {
      --unused;
      if (shape[unused] == 1) continue;
      if (run == 1) stride = strides[unused];
      if (strides[unused] != stride * run) return std::nullopt;
      run *= shape[unused];
    }
    result.strides[axis] = stride;
    stride *= extent;
    run /= extent;
  }
  return result;
}

std::pair<std::int64_t, std::int64_t> View::bounds() const {
  if (strides.size() != rank()) throw ShapeError("a layout needs one stride for each axis");
  if (size() == 0) return {0, 0};
  // Far beyond any memory, and low enough that nine of them in bytes fit 64 bits.
  constexpr std::int64_t kLimit = std::int64_t{1} << 56;
  const auto limited = [&](std::int64_t count, std::int64_t step) {
    std::int64_t reach = 0;
    if (__builtin_mul_overflow(count, step, &reach) || reach > kLimit || reach < -kLimit) {
      throw ShapeError("the strides " + to_string(strides) + " or the offset are too large");
    }
    return reach;
  };
  std::int64_t low = limited(1, offset);
  std::int64_t high = low + 1;
  for (std::size_t axis = 0; axis < rank(); ++axis) {
    const std::int64_t reach = limited(shape[axis] - 1, strides[axis]);
    (reach < 0 ? low : high) += reach;
  }
  return {low, high};
}

std::uint32_t View::alignment() const {
  const std::uint64_t bits = (offset * size_of(dtype)) | Operand::kFullAlignment;
  return static_cast<std::uint32_t>(bits & -bits);
}

Shape resolve_reshape(const Shape& source, const Shape& wanted) {
  Shape target = wanted;
  const std::int64_t count = element_count(source);
  if (auto* open = std::ranges::find(target, -1); open != target.end()) {
    *open = 1;
    if (const std::int64_t rest = element_count(target); rest > 0) *open = count / rest;
  }
  if (element_count(target) != count) {
    throw ShapeError(
        fmt::format("reshape: {} cannot become {}", to_string(source), to_string(wanted)));
  }
  return target;
}

}  // namespace graft
