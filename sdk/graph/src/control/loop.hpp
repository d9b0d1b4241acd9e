#pragma once

#include <graft/graph/control.hpp>

#include "control/compound.hpp"

namespace graft::detail {

/// Arrays of a loop's body, and the arrays outside it that give them their values.
struct Bindings {
  Arrays parameters, inputs;

  void add(Array parameter, Array input) {
    parameters.push_back(std::move(parameter));
    inputs.push_back(std::move(input));
  }
  /// Binds a new placeholder, for a value like the input or like one slice of it.
  Array add_whole(const Array& input);
  Array add_slice(const Array& input);
  std::size_t size() const { return parameters.size(); }
};

/// A loop in the making. Its parameters may be any arrays, and its body may capture others.
struct LoopDraft {
  std::int64_t length;
  From from;
  Bindings carries{}, slices{}, invariants{};
  Arrays next{}, outputs{};
  bool moves_elementwise = false;  ///< Whether even elementwise work leaves the loop if it can.
};

struct LoopResults {
  Arrays last, stacked;
};

/// Moves out of the loop whatever is better done for all steps at once, and closes the rest.
LoopResults make_loop(LoopDraft draft);

/// The inputs and the body's parameters are the carries, the sliced arrays and the invariants, and
/// the body's first results are the next carries. Result k is the last value of carry k. Those
/// after the carries are each of the body's values, stacked: so a derivative can ask the same loop
/// for what it needs, and the loop keeps only what is asked for.
class Loop final : public Compound {
 public:
  Loop(Body traced, const LoopDraft& draft, std::size_t sliced_count)
      : Compound(std::move(traced)),
        length(draft.length),
        from(draft.from),
        carries(draft.carries.size()),
        slices(sliced_count) {}

  std::string name() const override { return "loop"; }
  std::string details() const override;

  std::vector<bool> reads(const Arrays& results) const override;
  Arrays restricted(const Arrays& results, const Arrays& inputs) const override;
  std::size_t position_of(std::size_t index) const override;
  Arrays pull_back_all(const Arrays& results, const Arrays& cotangents,
                       const std::vector<bool>& wanted) const override;
  Tangents push_forward_all(const Arrays& results, const Arrays& tangents) const override;
  Arrays batched_all(const Arrays& results, const Batched& batch) const override;

  bool is_invariant(std::size_t parameter) const { return parameter >= carries + slices; }
  std::span<const Array> next() const { return std::span(body.results()).first(carries); }
  /// The value of the body that the result with this index stacks.
  const Array& value_of(std::size_t index) const { return body.values()[index - carries]; }
  /// A value of the body at every step.
  Array stacked(const Array& whole, const Array& value) const;

  /// These parameters, and each carry that they reach in any number of steps.
  std::vector<bool> reached_from(std::vector<bool> parameters, bool by_floats_only) const;

  const std::int64_t length;
  const From from;
  const std::size_t carries, slices;

 private:
  Arrays stacked_values(const Arrays& results) const;
  /// A draft with this loop's slices and invariants, and as yet no carries.
  LoopDraft reopened(const Arrays& inputs) const;
  /// `made.stacked` has an entry for each result that is no last carry.
  Arrays in_order_of(const Arrays& results, const LoopResults& made) const;
};

}  // namespace graft::detail
