// Turns a graph for one member into a graph for a batch of them, by each operation's own rule.
#pragma once

#include "node.hpp"

namespace graft::detail {

/// The outputs, with the batch's arrays in the place of the sources.
Batched batched_graph(std::span<const Array> outputs, std::span<const Array> sources,
                      Batched batch);

// What the operations' rules are made of. `result` is the operation's result for one member.

/// An operation on all the inputs, spread over the batch.
Array over_batch(std::shared_ptr<const Operation> operation, const Array& result,
                 const Batched& batch);

/// An axis of one member, as an axis of the batch.
inline std::int64_t behind_batch(std::int64_t axis) { return axis < 0 ? axis : axis + 1; }

/// For an operation that treats the positions along an axis each by itself: the same operation,
/// with the members side by side there. The `shared` input has no such axis, and if that varies
/// there is no result.
Array side_by_side(const Array& result, const Batched& batch, std::size_t axis,
                   std::optional<std::size_t> shared = {});

/// The array with its first axis moved, to be number `axis`.
Array with_first_axis_at(const Array& x, std::size_t axis);

}  // namespace graft::detail
