#pragma once

#include <bit>
#include <graft/graph/array.hpp>

namespace graft::detail {

/// A value for each of some arrays, which the caller keeps alive. It is a flat table, since a pass
/// over a graph of a million nodes would spend most of its time in std::unordered_map's
/// allocations.
template <class Value>
class NodeMap {
 public:
  NodeMap() = default;
  /// With room for this many.
  explicit NodeMap(std::size_t count) : slots_(std::bit_ceil(2 * count + 1)) {}

  /// Null if the array has none. Valid until the next insertion.
  const Value* find(const Array& array) const {
    const Slot& slot = slots_[position_of(&array.node())];
    return slot.node ? &slot.value : nullptr;
  }

  const Value& at(const Array& array) const {
    const Value* value = find(array);
    if (!value) throw Error("an array is looked up that is not in the graph");
    return *value;
  }

  /// Keeps the earlier value and returns false, if there is one.
  bool insert(const Array& array, Value value) {
    Slot& slot = slots_[position_of(&array.node())];
    if (slot.node) return false;
    slot = {&array.node(), std::move(value)};
    if (++count_ * 2 > slots_.size()) grow();
    return true;
  }

 private:
  struct Slot {
    const Node* node = nullptr;
    Value value{};
  };

  /// Of the node's slot, or of the free one where it belongs.
  std::size_t position_of(const Node* node) const {
    // The nodes of one page stay together, as a pass meets them, and the pages are scattered.
    const auto address = reinterpret_cast<std::uintptr_t>(node);
    const std::size_t mask = slots_.size() - 1;
    std::size_t position = (((address >> 12) * 0x9e3779b97f4a7c15U >> 32) + (address >> 6)) & mask;
    while (slots_[position].node != nullptr && slots_[position].node != node) {
      position = (position + 1) & mask;
    }
    return position;
  }

  void grow() {
    for (Slot& slot : std::exchange(slots_, std::vector<Slot>(slots_.size() * 4))) {
      if (slot.node) slots_[position_of(slot.node)] = std::move(slot);
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(16);
  std::size_t count_ = 0;
};

}  // namespace graft::detail
