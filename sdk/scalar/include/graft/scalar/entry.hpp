// What a tape is made of: entries, each with a reverse sweep of its own.
#pragma once

#include <cstdint>
#include <graft/scalar/number.hpp>

namespace graft::scalar::detail {

/// Numbers a value within one recording: 0 for a constant, then the inputs, then all the others.
using Index = std::uint32_t;

/// Names a value in the whole process: its recording's serial number, and below that its index.
/// A constant's is 0.
using Id = std::uint64_t;

/// The derivative of the result with respect to each value. The inputs' are the caller's gradient.
template <class T>
struct Adjoints {
  T* inputs;
  Index input_count;
  T* others;

  T& operator[](Index index) const {
    return index <= input_count ? inputs[index - 1] : others[index - 1 - input_count];
  }

  void add(Index index, const T& part) const {
    if (index != 0) (*this)[index] += part;
  }
};

/// Defines `count` consecutive values from `first`. Its sweep passes their adjoints on to what they
/// were computed from.
template <class T>
struct Entry {
  using Sweep = void (*)(const Entry& entry, const Adjoints<T>& adjoints);

  Entry(Sweep its_sweep, const void* its_data, Id first_id, std::size_t size)
      : sweep(its_sweep),
        data(its_data),
        first(static_cast<Index>(first_id)),
        count(static_cast<Index>(size)) {}

  Sweep sweep;
  const void* data;
  Index first;
  Index count;
};

/// One operation, as its slope in each of two operands.
template <class T>
struct Node {
  T slopes[2];
  Index operands[2];
};

/// The sweep of an entry whose data are nodes. Most operations use the one just before them, and
/// that part of an adjoint stays in a register: through memory, such a chain is three times slower.
template <class T>
void sweep_nodes(const Entry<T>& entry, const Adjoints<T>& all) {
  const Adjoints<T> adjoints = all;
  const auto* nodes = static_cast<const Node<T>*>(entry.data);
  const T* own = &adjoints[entry.first];
  const Index before_first = entry.first - 1;
  T carried = empty_sum<T>();
  for (Index i = entry.count; i-- > 0;) {
    const T adjoint = own[i] + carried;
    carried = empty_sum<T>();
    if (vanishes(adjoint)) continue;
    const Node<T> node = nodes[i];
    const Index previous = before_first + i;
    if (node.operands[0] == previous) {
      carried = adjoint * node.slopes[0];
      adjoints.add(node.operands[1], adjoint * node.slopes[1]);
    } else if (node.operands[1] == previous) {
      carried = adjoint * node.slopes[1];
      adjoints.add(node.operands[0], adjoint * node.slopes[0]);
    } else {
      adjoints.add(node.operands[0], adjoint * node.slopes[0]);
      adjoints.add(node.operands[1], adjoint * node.slopes[1]);
    }
  }
  adjoints.add(before_first, carried);
}

}  // namespace graft::scalar::detail
