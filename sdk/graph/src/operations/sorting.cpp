// Argsort's lowering. Which elements meet never depends on the data, so it runs on any backend.
#include <algorithm>
#include <bit>
#include <cmath>
#include <graft/graph.hpp>

#include "operations/call.hpp"

namespace graft {
namespace detail {
namespace {

// Up to this length, comparing every pair in one kernel is quicker than a network's dozens.
constexpr std::int64_t kShortRow = 256;

std::int64_t power_of_two_from(std::int64_t length) {
  return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(length)));
}

/// Elements in a total order: by key, and then by tie.
struct Items {
  Array keys;
  Array ties;
};

/// Beyond any position.
constexpr std::int64_t kApart = std::int64_t{1} << 40;

/// NaN becomes an infinity whose tie puts it beyond the true ones. A tie is the position, modulo
/// kApart.
Items items_of(const Array& values, const Array& positions, bool descending) {
  if (!is_float(values.dtype())) return {values, broadcast_to(positions, values.shape())};
  const Array is_nan = isnan(values);
  return {where(is_nan, INFINITY, values),
          where(is_nan, positions + (descending ? -kApart : kApart), positions)};
}

Array precedes(const Items& a, const Items& b, bool descending) {
  return where(a.keys == b.keys, a.ties < b.ties, descending ? b.keys < a.keys : a.keys < b.keys);
}

/// Each element's place is the number of those that precede it.
Array ties_by_counting(const Items& items, std::int64_t count, bool descending) {
  const Items down{expand_dims(items.keys, 2), expand_dims(items.ties, 2)};
  const Items across{expand_dims(items.keys, 1), expand_dims(items.ties, 1)};
  const Array places = sum(cast(precedes(down, across, descending), DType::f32), 1);
  const Array chosen = expand_dims(cast(places, DType::i64), 2) == arange(count);
  return sum(where(chosen, down.ties, 0), 1);
}

/// A bitonic network, on rows that are padded with what comes last.
Array ties_by_network(Items items, std::int64_t count, bool descending) {
  const std::int64_t length = items.keys.extent(1);
  const Shape shape{items.keys.extent(0), power_of_two_from(length)};
  const Array worst = descending ? min(items.keys, 1, true) : max(items.keys, 1, true);
  const Array places = arange(shape[1]);
  const auto padded = [&](const Array& x, const Array& padding) {
    return where(places < length, pad(x, {0, 0}, {0, shape[1] - length}), padding);
  };
  items = {padded(items.keys, worst), padded(items.ties, places + 2 * kApart)};
  for (std::int64_t run = 2; run <= shape[1]; run *= 2) {
    for (std::int64_t gap = run / 2; gap > 0; gap /= 2) {
      // Each element meets the one `gap` away. Every other run is sorted backwards.
      const Shape pairs{shape[0], shape[1] / (2 * gap), 2, gap};
      const Items own{reshape(items.keys, pairs), reshape(items.ties, pairs)};
      const Items other{flip(own.keys, 2), flip(own.ties, 2)};
      const Array place = reshape(places, pairs.subrange(1, 4));
      const Array wants_first = ((place & gap) == 0) == ((place & run) == 0);
      const Array stays = precedes(own, other, descending) == wants_first;
      items = {where(stays, own.keys, other.keys), where(stays, own.ties, other.ties)};
    }
  }
  return slice(reshape(items.ties, shape), 1, {0, count});
}

/// The first `count` of these positions, in the order of their values.
Array sorted(const Array& values, const Array& positions, std::int64_t count, bool descending) {
  const Items items = items_of(values, positions, descending);
  const Array ties = values.extent(1) <= kShortRow ? ties_by_counting(items, count, descending)
                                                   : ties_by_network(items, count, descending);
  return ties & (kApart - 1);
}

/// The element that would come first, along the last axis.
Array leader(const Array& x, bool descending) {
  if (descending) return max(x, -1);
  if (!is_float(x.dtype())) return min(x, -1);
  return where(all(isnan(x), -1), NAN, min(where(isnan(x), INFINITY, x), -1));
}

/// The positions of the first `count` elements of each row of a matrix.
Array first_in_order(const Array& rows, std::int64_t count, bool descending) {
  const auto [height, length] = std::pair(rows.extent(0), rows.extent(1));
  if (height == 0 || count == 0) return zeros({height, count}, DType::i64);
  if (length < 8 * count) return sorted(rows, arange(length), count, descending);

  // They all lie in the `count` groups with the best leaders, or in what is left over. Those
  // candidates should be no more than the leaders, and few enough to sort at once.
  const std::int64_t most = std::max(kShortRow, power_of_two_from(4 * count));
  const std::int64_t size =
      std::min<std::int64_t>(std::llround(std::sqrt(length / count)), most / (count + 1));
  const std::int64_t groups = length / size;
  const Array grouped = reshape(slice(rows, 1, {0, groups * size}), {height, groups, size});
  const Array best = first_in_order(leader(grouped, descending), count, descending);
  const Array members = reshape(expand_dims(best * size, 2) + arange(size), {height, -1});
  const Array rest = arange(length % size) + groups * size;
  const Array positions = concatenate({members, broadcast_to(rest, {height, rest.size()})}, 1);
  return sorted(take_along_axis(rows, positions, 1), positions, count, descending);
}

/// The shape of x, with `count` along the axis.
Shape shortened(const Array& x, std::int64_t axis, std::int64_t count) {
  Shape shape = x.shape();
  shape[resolve_axis(axis, x.rank())] = count;
  return shape;
}

}  // namespace

template <>
struct Rules<Argsort> : AlongAxis<Argsort> {
  static Array lower(const Argsort::Params& params, Inputs inputs, const Shape& shape) {
    if (inputs[0].size() == 0) return zeros(shape, DType::i64);
    const Array x = swapaxes(inputs[0], params.axis, -1);
    const std::int64_t count = shape[resolve_axis(params.axis, x.rank())];
    const Array first =
        first_in_order(reshape(x, {-1, x.extent(-1)}), count, params.descending != 0);
    return swapaxes(reshape(first, shortened(x, -1, count)), params.axis, -1);
  }
};

}  // namespace detail

namespace {

Array first_positions(const Array& x, std::int64_t count, std::int64_t axis, bool descending) {
  const Array keys = x.dtype() == DType::boolean ? cast(x, DType::u8) : detail::widened(x);
  const Argsort::Params params{axis, descending ? 1U : 0U};
  return detail::make_array(std::make_shared<detail::Call<Argsort>>(params), {keys}, DType::i64,
                            detail::shortened(x, axis, count));
}

}  // namespace

Array argsort(const Array& x, std::int64_t axis, bool descending) {
  return detail::checked("argsort", {x},
                         [&] { return first_positions(x, x.extent(axis), axis, descending); });
}

Array sort(const Array& x, std::int64_t axis, bool descending) {
  return take_along_axis(x, argsort(x, axis, descending), axis);
}

Top top_k(const Array& x, std::int64_t k, std::int64_t axis, bool largest) {
  const Array positions = detail::checked("top_k", {x}, [&] {
    expect(k >= 0 && k <= x.extent(axis), "k must be from 0 to the axis's extent");
    return first_positions(x, k, axis, largest);
  });
  return {take_along_axis(x, positions, axis), positions};
}

}  // namespace graft
