#pragma once

#include <graft/scalar/entry.hpp>
#include <graft/scalar/leaves.hpp>

namespace graft::scalar::detail {

/// How many numbers of each kind one step of a loop has.
struct LoopShape {
  std::size_t states;
  std::size_t parameters;
  std::size_t elements;
  std::size_t outputs;
  bool elements_are_inputs;  ///< Then their indices are consecutive, and need no list.
};

/// A whole loop as one entry of the tape: the Jacobian of each step. The sweep never calls the
/// body, whose captures may be gone by then. The entry defines each step's outputs in turn, and
/// then the last state.
template <class T, LoopShape kShape>
struct LoopEntry {
  static constexpr std::size_t kStates = kShape.states;
  static constexpr std::size_t kShared = kStates + kShape.parameters;
  /// A row for each state and output; a column for each state, parameter and element.
  static constexpr std::size_t kRows = kStates + kShape.outputs;
  static constexpr std::size_t kColumns = kShared + kShape.elements;
  using Jacobian = std::array<std::array<T, kColumns>, kRows>;

  /// For a step that used captured values: each of its results as a function of those.
  struct Captures {
    const Captures* earlier;
    std::size_t step;
    std::array<Index, kRows> results;
  };

  std::size_t length = 0;
  Jacobian* jacobians = nullptr;
  std::array<Index, kShared> sources{};  ///< Of the first state and the parameters.
  Index* element_list = nullptr;
  Index first_element = 0;
  std::ptrdiff_t element_stride = 0;
  const Captures* captures = nullptr;

  [[gnu::flatten]] static void sweep(const Entry<T>& entry, const Adjoints<T>& adjoints) {
    const LoopEntry& loop = *static_cast<const LoopEntry*>(entry.data);
    const T* outputs = &adjoints[entry.first];
    T* elements = kShape.elements_are_inputs ? &adjoints[loop.first_element] : nullptr;
    const std::ptrdiff_t stride = loop.element_stride;
    const Captures* pending = loop.captures;

    std::array<T, kColumns> columns{};
    unrolled<kStates>([&](auto i) { columns[i] = outputs[loop.length * kShape.outputs + i]; });
    for (std::size_t step = loop.length; step-- > 0;) {
      std::array<T, kRows> rows;
      unrolled<kRows>([&](auto i) {
        rows[i] = i < kStates ? columns[i] : outputs[step * kShape.outputs + i - kStates];
      });
      if (pending != nullptr && pending->step == step) {
        unrolled<kRows>([&](auto i) { adjoints.add(pending->results[i], rows[i]); });
        pending = pending->earlier;
      }
      pull_back(loop.jacobians[step], rows, columns);
      if constexpr (kShape.elements_are_inputs) {
        elements[static_cast<std::ptrdiff_t>(step) * stride] += columns[kShared];
      } else {
        unrolled<kShape.elements>([&](auto i) {
          adjoints.add(loop.element_list[step * kShape.elements + i], columns[kShared + i]);
        });
      }
    }
    unrolled<kShared>([&](auto i) { adjoints.add(loop.sources[i], columns[i]); });
  }

 private:
  /// The parameters' adjoints add up over the steps, and the others start afresh.
  static void pull_back(const Jacobian& jacobian, const std::array<T, kRows>& rows,
                        std::array<T, kColumns>& columns) {
    unrolled<kColumns>([&](auto column) {
      // NOLINTNEXTLINE(misc-redundant-expression): only where the two bounds are equal.
      if (column < kStates || column >= kShared) columns[column] = empty_sum<T>();
    });
    unrolled<kRows>([&](auto row) {
      if (vanishes(rows[row])) return;
      unrolled<kColumns>(
          [&](auto column) { columns[column] += rows[row] * jacobian[row][column]; });
    });
  }
};

}  // namespace graft::scalar::detail
