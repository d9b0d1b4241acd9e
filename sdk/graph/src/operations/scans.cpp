#include "operations/scans.hpp"

#include <graft/capabilities/indexing.hpp>
#include <graft/graph/elementwise.hpp>
#include <graft/graph/joining.hpp>
#include <graft/graph/reductions.hpp>
#include <graft/graph/views.hpp>

#include "operations/call.hpp"

namespace graft {
namespace detail {
namespace {

/// Element i is x's element i + distance along the axis, or `fill` where there is none.
Array shifted(const Array& x, std::int64_t axis, std::int64_t distance, Number fill) {
  Dims before = Dims::filled(x.rank(), 0);
  Dims after = before;
  (distance < 0 ? before : after)[resolve_axis(axis, x.rank())] = std::abs(distance);
  const Range kept = distance < 0 ? Range{.stop = distance} : Range{.start = distance};
  return slice(pad(x, before, after, fill), axis, kept);
}

/// Solves s[i] = dy[i] + x[i + 1] s[i + 1] by doubling the reach of each term, and never divides.
Array weighted_sums_after(const Array& x, Array dy, std::int64_t axis) {
  Array weights = shifted(x, axis, 1, 0);
  for (std::int64_t reach = 1; reach < x.extent(axis); reach *= 2) {
    dy = dy + weights * shifted(dy, axis, reach, 0);
    weights = weights * shifted(weights, axis, reach, 0);
  }
  return dy;
}

}  // namespace

template <>
struct Rules<Scan> : AlongAxis<Scan> {
  static Array pull_back(const Scan::Params& params, const Array& y, const Array& dy,
                         std::size_t /*input*/) {
    const std::int64_t axis = params.axis;
    if (params.reduction == GRAFT_REDUCE_SUM) return flip(cumsum(flip(dy, axis), axis), axis);
    return shifted(y, axis, -1, 1) * weighted_sums_after(input_of(y, 0), dy, axis);
  }
};

Array product_before(const Array& x, std::int64_t axis) {
  return shifted(cumprod(x, axis), axis, -1, 1);
}

}  // namespace detail

Array cumsum(const Array& x, std::int64_t axis) {
  return detail::call<Scan>({axis, GRAFT_REDUCE_SUM}, {detail::summable(x)}, x.shape());
}

Array cumprod(const Array& x, std::int64_t axis) {
  return detail::call<Scan>({axis, GRAFT_REDUCE_PRODUCT}, {detail::summable(x)}, x.shape());
}

}  // namespace graft
