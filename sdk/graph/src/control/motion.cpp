#include "control/motion.hpp"

#include <algorithm>
#include <graft/graph/program.hpp>

#include "transforms/batching.hpp"

namespace graft::detail {
namespace {

bool is_elementwise(const Array& value) {
  const auto* computation = operation_of<Computation>(value);
  return computation != nullptr && computation->map_length() > 0;
}

/// The most elements that a step's value may have, if it is to be kept for all steps unasked.
std::int64_t size_limit(const LoopDraft& draft) {
  // A loop is also a way to save memory. Four times an input is what an LSTM's gates take.
  constexpr std::int64_t kAlwaysAffordable = 1 << 25;
  constexpr std::int64_t kTimesTheLargest = 4;
  std::int64_t limit = kAlwaysAffordable / draft.length;
  for (const Array& value : chained(draft.slices.parameters, draft.outputs)) {
    limit = std::max(limit, kTimesTheLargest * value.size());
  }
  return limit;
}

Arrays in_bulk(const Arrays& values, const Bindings& slices, std::int64_t length) {
  if (values.empty()) return {};
  const Batched steps{length, slices.inputs, std::vector(slices.size(), true)};
  return batched_graph(values, slices.parameters, steps).spread();
}

}  // namespace

bool gains_from_bulk(const Array& value) {
  if (operation_of<Computation>(value) == nullptr || is_elementwise(value)) return false;
  try {
    // An operation may have no rule for batches, or need more axes than there are.
    Batched batch{2, {}, std::vector(value.node().inputs.size(), true)};
    for (const Array& input : value.node().inputs) {
      batch.arrays.push_back(placeholder(input.dtype(), batch.around(input.shape())));
    }
    value.node().operation->batched(value, batch);
    return true;
  } catch (const Error&) {
    return false;
  }
}

Motion::Motion(LoopDraft draft)
    : draft_(std::move(draft)),
      parameters_(draft_.carries.size() + draft_.slices.size()),
      region_(chained(draft_.next, draft_.outputs),
              chained(draft_.carries.parameters, draft_.slices.parameters)),
      remainder_(draft_) {
  const std::vector<bool> can_move = movable();
  sink(can_move, hoist(can_move));
}

std::vector<bool> Motion::movable() const {
  const std::int64_t limit = size_limit(draft_);
  std::vector<bool> too_large;
  std::vector<bool> can_move;
  for (std::size_t i = 0; i < region_.size(); ++i) {
    const Array& value = region_[i];
    too_large.push_back(value.size() > limit || value.rank() == kMaxRank);
    const bool batches = operation_of<Computation>(value)
                             ? is_elementwise(value) || gains_from_bulk(value)
                             : !is_result(value) && compound_of(value) == nullptr;
    can_move.push_back(i >= parameters_ && batches && !too_large[i] &&
                       !region_.reads_any(i, too_large));
  }
  return can_move;
}

bool Motion::moves_by_itself(const Array& value) const {
  return operation_of<Computation>(value) != nullptr &&
         (draft_.moves_elementwise || !is_elementwise(value));
}

std::vector<bool> Motion::hoist(const std::vector<bool>& movable) {
  std::vector<bool> bound(region_.size());
  std::vector<bool> early(region_.size());
  Arrays hoisted;
  for (std::size_t i = 0; i < region_.size(); ++i) {
    bound[i] =
        i < parameters_ ? i < draft_.carries.size() : !movable[i] || region_.reads_any(i, bound);
    if (bound[i] || operation_of<Computation>(region_[i]) == nullptr) continue;
    // What follows a product goes with it, as its epilogue.
    early[i] = moves_by_itself(region_[i]) || region_.reads_any(i, early);
    if (early[i]) hoisted.push_back(region_[i]);
  }
  const Arrays inputs = in_bulk(hoisted, draft_.slices, draft_.length);
  for (std::size_t i = 0; i < hoisted.size(); ++i) {
    remainder_.slices.add(hoisted[i], inputs[i]);
  }
  bound.flip();
  return bound;
}

void Motion::sink(const std::vector<bool>& movable, const std::vector<bool>& free) {
  std::vector<bool> critical = marks_for(draft_.next);
  for (std::size_t i = region_.size(); i-- > parameters_;) {
    if (critical[i]) region_.mark_inputs(i, critical);
  }
  std::vector<bool> late(region_.size());
  for (std::size_t i = parameters_; i < region_.size(); ++i) {
    late[i] = movable[i] && !free[i] && !critical[i] &&
              (moves_by_itself(region_[i]) || region_.reads_any(i, late));
  }
  std::vector<bool> needed = marks_for(draft_.outputs);
  remainder_.outputs.clear();
  for (std::size_t i = region_.size(); i-- > 0;) {
    if (!needed[i]) continue;
    // A view of the stacked values is free, and stacking a view would copy it.
    const bool is_view = movable[i] && operation_of<Rearrangement>(region_[i]) != nullptr;
    if (free[i] || late[i] || is_view) {
      region_.mark_inputs(i, needed);
    } else {
      remainder_.outputs.push_back(region_[i]);
    }
  }
}

std::vector<bool> Motion::marks_for(const Arrays& arrays) const {
  std::vector<bool> marks(region_.size());
  for (const Array& array : arrays) {
    if (const std::optional<std::size_t> member = region_.find(array)) marks[*member] = true;
  }
  return marks;
}

Arrays Motion::outputs_from(const Arrays& stacked) const {
  if (draft_.outputs.empty()) return {};
  const Bindings known{chained(remainder_.slices.parameters, remainder_.outputs),
                       chained(remainder_.slices.inputs, stacked)};
  return in_bulk(draft_.outputs, known, draft_.length);
}

}  // namespace graft::detail
