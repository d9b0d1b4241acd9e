// Runs a loop on active numbers, and puts it on the tape as one LoopEntry.
#pragma once

#include <graft/scalar/loop_entry.hpp>
#include <graft/scalar/step_number.hpp>
#include <graft/scalar/variables.hpp>

namespace graft::scalar::detail {

/// `Loop` is a Loop of graft/scalar/loops.hpp, and `State` has only Active<T> for leaves.
template <class T, class Loop, class State>
class LoopRecorder {
  using Element = Loop::Element;
  using Parameters = Loop::Parameters;
  template <class Tree>
  static constexpr std::size_t kActive = Leaves<Tree>::template kCountOf<Active<T>>;
  static constexpr std::size_t kWidth = kActive<State> + kActive<Parameters> + kActive<Element>;
  using Number = StepNumber<T, kWidth, typename Loop::Body>;

  /// Makes each active leaf the step's next input, and notes its index if there is a place for it.
  template <class Tree>
  static decltype(auto) as_inputs(const Tree& tree, std::size_t column, Index* index) {
    if constexpr (kActive<Tree> == 0) {
      return tree;
    } else {
      return map_leaves(tree, [&]<class Leaf>(const Leaf& leaf) {
        if constexpr (std::is_same_v<Leaf, Active<T>>) {
          if (index != nullptr) *index++ = Recording<T>::index_of(leaf.id());
          return Number::input(leaf.value(), column++);
        } else {
          return leaf;
        }
      });
    }
  }

  template <class Tree>
  using Inputs = std::remove_cvref_t<decltype(as_inputs(std::declval<const Tree&>(), 0, nullptr))>;

 public:
  /// Whether to record the loop whole. A large dense Jacobian would cost more than the nodes.
  static constexpr bool applies() {
    if constexpr (kWidth > 32 || kActive<State> > 8 || kActive<State> == 0 ||
                  kActive<State> != Leaves<State>::kCount) {
      return false;
    } else {
      return Loop::template kTakes<Inputs<State>, Inputs<Element>, Inputs<Parameters>>;
    }
  }

  /// Gives the last state. There is a recording, and at least one step.
  static State run(Loop& loop, State state, auto emit) {
    using Results =
        decltype(loop.step(std::declval<Inputs<State>>(), std::declval<Inputs<Element>>(),
                           std::declval<Inputs<Parameters>>()));
    constexpr LoopShape kShape{
        kActive<State>, kActive<Parameters>, kActive<Element>,
        Leaves<typename Results::second_type>::template kCountOf<Number>,
        std::is_same_v<decltype(loop.position), typename Variables<T>::Iterator>};
    using Whole = LoopEntry<T, kShape>;

    Recording<T>& recording = *Recording<T>::current();
    Arena& arena = recording.arena();
    const std::size_t outputs = loop.length * kShape.outputs;
    const Id first = recording.reserve(outputs + kShape.states);
    Whole& whole = *new (arena.allocate<Whole>(1)) Whole();
    whole.length = loop.length;
    whole.jacobians = arena.allocate<typename Whole::Jacobian>(loop.length);
    if constexpr (kShape.elements_are_inputs) {
      whole.first_element = Recording<T>::index_of(loop.position[loop.backwards ? -1 : 0].id());
      whole.element_stride = loop.backwards ? -1 : 1;
    } else {
      whole.element_list = arena.allocate<Index>(loop.length * kShape.elements);
    }
    as_inputs(state, 0, whole.sources.data());
    as_inputs(loop.parameters, kShape.states, whole.sources.data() + kShape.states);

    take_steps(loop, state, whole, first, emit);
    recording.push(Whole::sweep, &whole, first, outputs + kShape.states);
    Id next = first + outputs;
    return map_leaves(state, [&](const auto& x) { return Active<T>::with_id(x.value(), next++); });
  }

 private:
  /// Takes a step's results, one row after another.
  template <class Whole>
  struct Step {
    Whole::Jacobian& jacobian;
    std::size_t row = 0;
    std::array<Index, Whole::kRows> captured{};
    bool any_captured = false;

    T add(const Number& result) {
      unrolled<kWidth>([&](auto column) { jacobian[row][column] = result.slopes()[column]; });
      captured[row++] = Recording<T>::index_of(result.captured().id());
      any_captured |= !result.captured().is_constant();
      return result.value();
    }
  };

  /// A function of its own, with the body inlined, so that the state stays in registers.
  template <LoopShape kShape>
  [[gnu::noinline, gnu::flatten]] static void take_steps(Loop& given, State& first_and_last,
                                                         LoopEntry<T, kShape>& whole,
                                                         Id next_output, auto emit) {
    using Whole = LoopEntry<T, kShape>;
    Loop loop = std::move(given);
    State state = first_and_last;
    const auto parameters = as_inputs(loop.parameters, kShape.states, nullptr);
    for (std::size_t step = 0; step < loop.length; ++step) {
      Index* listed =
          kShape.elements_are_inputs ? nullptr : whole.element_list + step * kShape.elements;
      const auto results =
          loop.step(as_inputs(state, 0, nullptr),
                    as_inputs<Element>(loop.next(), Whole::kShared, listed), parameters);
      Step<Whole> rows{whole.jacobians[step]};
      state = map_leaves(results.first, [&](const Number& x) { return Active<T>(rows.add(x)); });
      emit(map_leaves(results.second, [&]<class Leaf>(const Leaf& leaf) {
        if constexpr (std::is_same_v<Leaf, Number>) {
          return Active<T>::with_id(rows.add(leaf), next_output++);
        } else {
          return leaf;
        }
      }));
      if (rows.any_captured) {
        using Captures = Whole::Captures;
        Arena& arena = Recording<T>::current()->arena();
        whole.captures =
            new (arena.allocate<Captures>(1)) Captures{whole.captures, step, rows.captured};
      }
    }
    first_and_last = state;
  }
};

}  // namespace graft::scalar::detail
