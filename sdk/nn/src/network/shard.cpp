#include "network/shard.hpp"

#include <graft/graph/elementwise.hpp>
#include <graft/graph/joining.hpp>
#include <graft/graph/views.hpp>

namespace graft::nn::detail {

Shard Shard::of(const Array& batch, const Group& group) {
  if (batch.rank() == 0 || batch.extent(0) == 0) {
    throw ShapeError("a batch needs at least one example along axis 0; got " + to_string(batch));
  }
  const std::int64_t total = batch.extent(0);
  const auto [rank, size] = group;
  const std::int64_t first = total * rank / size;
  const std::int64_t own = total * (rank + 1) / size - first;
  return {.first = first,
          .count = std::max<std::int64_t>(own, 1),
          .total = total,
          .share = static_cast<double>(own) / static_cast<double>(total),
          .shared = size > 1};
}

Array Shard::cut(const Array& whole) const {
  if (!shared) return whole;
  if (whole.rank() == 0 || whole.extent(0) != total) {
    throw ShapeError("processes share a batch along axis 0, where " + to_string(whole) +
                     " should have " + std::to_string(total) + " examples");
  }
  return slice(whole, 0, {first, first + count});
}

Array Shard::gather(const Array& rows) const {
  if (!shared) return rows;
  Dims before = Dims::filled(rows.rank(), 0);
  Dims after = before;
  before[0] = first;
  after[0] = total - first - count;
  if (share > 0) return all_reduce(pad(rows, before, after));
  // Zeros that still need the rows, so that this process makes the collective calls behind them.
  const Array finite = is_float(rows.dtype()) ? where(isfinite(rows), rows, 0) : rows;
  return all_reduce(pad(finite * 0, before, after));
}

Array Shard::average(const Array& mean) const { return shared ? all_reduce(mean * share) : mean; }

}  // namespace graft::nn::detail
