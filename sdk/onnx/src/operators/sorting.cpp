// A bitonic network: which elements meet does not depend on the data, so each stage is elementwise
// and runs on any backend.
#include "operators/sorting.hpp"

#include <bit>
#include <graft/graph.hpp>

namespace graft::onnx::detail {
namespace {

struct Items {
  Array keys;
  Array positions;
};

/// The order is total: by key, then by position, with the padding last.
Array precedes(const Items& a, const Items& b, std::int64_t length, bool descending) {
  const auto below = [](const Array& x, const Array& y) {
    return (x < y) | (isnan(y) & ~isnan(x));
  };
  const Array better = descending ? below(b.keys, a.keys) : below(a.keys, b.keys);
  const Array worse = descending ? below(a.keys, b.keys) : below(b.keys, a.keys);
  const Array real = (a.positions < length) & (b.positions < length);
  return where(real & (better | worse), better, a.positions < b.positions);
}

}  // namespace

Array argsort(const Array& rows, bool descending) {
  const std::int64_t length = rows.extent(1);
  if (rows.size() == 0) return zeros(rows.shape(), DType::i64);
  const auto padded = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(length)));
  const Shape shape{rows.extent(0), padded};
  Items items{pad(rows, {0, 0}, {0, padded - length}), broadcast_to(arange(padded), shape)};
  for (std::int64_t run = 2; run <= padded; run *= 2) {
    for (std::int64_t gap = run / 2; gap > 0; gap /= 2) {
      // Each element meets the one `gap` away. Every other run is sorted backwards.
      const Shape pairs{shape[0], padded / (2 * gap), 2, gap};
      const Items own{reshape(items.keys, pairs), reshape(items.positions, pairs)};
      const Items other{flip(own.keys, 2), flip(own.positions, 2)};
      const Array place = reshape(arange(padded), pairs.subrange(1, 4));
      const Array wants_first = ((place & gap) == 0) == ((place & run) == 0);
      const Array stays = precedes(own, other, length, descending) == wants_first;
      items = {where(stays, own.keys, other.keys), where(stays, own.positions, other.positions)};
    }
  }
  return slice(reshape(items.positions, shape), 1, {0, length});
}

}  // namespace graft::onnx::detail
