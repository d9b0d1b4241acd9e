// A loop's gradient is a loop from the other end, whose carries are the cotangents of the first's.
#include <algorithm>
#include <graft/graph/derivatives.hpp>
#include <graft/graph/elementwise.hpp>
#include <graft/graph/reductions.hpp>

#include "control/motion.hpp"
#include "operations/elementwise.hpp"
#include "transforms/reverse.hpp"

namespace graft::detail {
namespace {

/// Whether the forward loop keeps a value for the backward one. Views and arithmetic are quicker
/// done again than stored and loaded.
bool is_worth_keeping(const Array& value) {
  if (value.rank() == kMaxRank) return false;
  if (const auto* elementwise = operation_of<Elementwise>(value)) {
    return opcode_info(elementwise->opcode).ulps > 0;
  }
  return is_result(value) || operation_of<Computation>(value) != nullptr;
}

class Backward {
 public:
  Backward(const Loop& loop, const Arrays& results, const Arrays& cotangents)
      : loop_(loop),
        whole_(whole_of(results)),
        inputs_(inputs_behind(results)),
        draft_{loop.length, loop.from == From::first ? From::last : From::first},
        last_(loop.carries) {
    for (std::size_t i = 0; i < results.size(); ++i) {
      const std::size_t index = index_of(results[i]);
      if (index < loop.carries) {
        last_[index].add(cotangents[i]);
      } else {
        seeds_.add(loop.value_of(index), draft_.slices.add_slice(cotangents[i]));
      }
    }
  }

  Arrays gradients(const std::vector<bool>& wanted) && {
    const Gradients step = differentiate_step(loop_.reached_from(wanted, true));
    if (!carry_by_slopes()) {
      for (const std::size_t carry : carried_) {
        const Array& parameter = loop_.body.parameters()[carry];
        draft_.next.push_back(or_zeros(step.of(parameter), parameter));
      }
    }
    for (std::size_t i = loop_.carries; i < inputs_.size(); ++i) {
      if (wanted[i] && step.of(loop_.body.parameters()[i]).has_value()) add_gradient_of(i, step);
    }
    bind_forward_values();
    const LoopResults made = make_loop(std::move(draft_));

    std::vector<Sum> sums(inputs_.size());
    for (std::size_t i = 0; i < carried_.size(); ++i) {
      sums[carried_[i]].add(made.last[i]);
    }
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      const auto& [input, reader] = outputs_[i];
      if (reader.has_value()) {
        sums[input].add(in_bulk(input, reader, made.stacked[i]));
      } else {
        sums[input].add(loop_.is_invariant(input) ? sum(made.stacked[i], 0) : made.stacked[i]);
      }
    }
    Arrays totals;
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      totals.push_back(wanted[i] ? sums[i].total() : Array());
    }
    return totals;
  }

 private:
  /// An output of the backward loop: an input's gradient, or the cotangent of a value that reads
  /// it.
  struct Output {
    std::size_t input;
    Array reader{};
  };

  /// Carries a cotangent only for the carries that get one, so that no zero meets an infinity.
  Gradients differentiate_step(const std::vector<bool>& active) {
    Arrays variables;
    for (std::size_t i = 0; i < active.size(); ++i) {
      if (active[i]) variables.push_back(loop_.body.parameters()[i]);
    }
    const auto carry_if = [&](const auto& has_cotangent) {
      const std::size_t known = carried_.size();
      for (std::size_t carry = 0; carry < loop_.carries; ++carry) {
        if (!active[carry] || std::ranges::contains(carried_, carry) || !has_cotangent(carry))
          continue;
        carried_.push_back(carry);
        const Array initial = or_zeros(last_[carry].total(), inputs_[carry]);
        seeds_.add(loop_.next()[carry],
                   draft_.carries.add_whole(cast(initial, inputs_[carry].dtype())));
      }
      return carried_.size() > known;
    };
    carry_if([&](std::size_t carry) { return last_[carry].total().has_value(); });
    for (;;) {
      Gradients step(seeds_.parameters, seeds_.inputs, variables);
      const auto is_reached = [&](std::size_t carry) {
        return step.of(loop_.body.parameters()[carry]).has_value();
      };
      if (!carry_if(is_reached)) return step;
    }
  }

  bool has_few_scalars() const {
    constexpr std::size_t kMostCarries = 4;  // Their 16 slopes fit a Recurrence.
    const auto is_like_first = [&](std::size_t carry) {
      const Array& first = inputs_[carried_[0]];
      return inputs_[carry].dtype() == first.dtype() && inputs_[carry].shape() == first.shape() &&
             !is_half(first.dtype());
    };
    const auto is_scalar = [](const Array& value) {
      return value.size() == 1 && compound_of(value) == nullptr;
    };
    return !carried_.empty() && carried_.size() <= kMostCarries &&
           std::ranges::all_of(carried_, is_like_first) &&
           std::ranges::all_of(loop_.body.values(), is_scalar);
  }

  /// A loop on a few scalars spends its time waiting for each result. But the next cotangents are
  /// linear in these ones, with slopes that need no cotangent and so can be found for many steps at
  /// once. That leaves a product and a sum for each slope to wait for. Returns whether it applies.
  bool carry_by_slopes() {
    // A longer step's gradient might not fit a Recurrence, so all but the carries leaves the loop.
    constexpr std::size_t kShortStep = 24;
    constexpr std::int64_t kMostValuesKept = 1 << 27;
    const Arrays& values = loop_.body.values();
    const bool is_long = values.size() > kShortStep;
    // A slope of zero would not stop an infinite cotangent, as these operations' own rules do.
    const auto masks = [](const Array& value) { return value.node().operation->may_mask(); };
    if (std::ranges::any_of(values, masks)) return false;
    if (!has_few_scalars() || (is_long && loop_.length > kMostValuesKept / std::ssize(values)))
      return false;
    draft_.moves_elementwise = is_long;

    const std::size_t count = carried_.size();
    Arrays parameters;
    parameters.reserve(carried_.size());
    for (const std::size_t carry : carried_) {
      parameters.push_back(loop_.body.parameters()[carry]);
    }
    const std::size_t given = seeds_.size() - count;
    const Gradients from_outputs(std::span(seeds_.parameters).first(given), seeds_.inputs,
                                 parameters);
    std::vector<Sum> others(count);
    Arrays own(count);
    const Array one = ones_like(parameters[0]);
    for (std::size_t from = 0; from < count; ++from) {
      others[from].add(from_outputs.of(parameters[from]));
      const Gradients slopes({&loop_.next()[carried_[from]], 1}, {&one, 1}, parameters);
      const Array& cotangent = draft_.carries.parameters[from];
      for (std::size_t to = 0; to < count; ++to) {
        const Array slope = slopes.of(parameters[to]);
        if (!slope.has_value()) continue;
        const Array term = is_same(slope, one) ? cotangent : cotangent * slope;
        if (to == from) own[to] = term;
        if (to != from) others[to].add(term);
      }
    }
    for (std::size_t i = 0; i < count; ++i) {
      others[i].add(own[i]);  // Last, so that only one sum waits for it.
      draft_.next.push_back(or_zeros(others[i].total(), parameters[i]));
    }
    return true;
  }

  /// An invariant's gradient is a sum over the steps. If only products and their like read it, that
  /// sum is one product after the loop; otherwise it is carried.
  void add_gradient_of(std::size_t input, const Gradients& step) {
    const Array& parameter = loop_.body.parameters()[input];
    if (!loop_.is_invariant(input) || draft_.moves_elementwise) {
      outputs_.push_back({input});
      draft_.outputs.push_back(step.of(parameter));
      return;
    }
    const auto is_parameter = [&](const Array& array) { return is_same(array, parameter); };
    Arrays readers;
    std::ranges::copy_if(loop_.body.values(), std::back_inserter(readers), [&](const Array& value) {
      return std::ranges::any_of(value.node().inputs, is_parameter) &&
             (compound_of(value) != nullptr || step.of(value).has_value());
    });
    if (std::ranges::all_of(readers, gains_from_bulk) &&
        std::ranges::none_of(seeds_.parameters, is_parameter)) {
      for (const Array& reader : readers) {
        outputs_.push_back({input, reader});
        draft_.outputs.push_back(step.of(reader));
      }
      return;
    }
    const Array part = widened(step.of(parameter));
    carried_.push_back(input);
    draft_.next.push_back(draft_.carries.add_whole(zeros_like(part)) + part);
  }

  /// The loop that is made of the draft reads only those that it needs.
  void bind_forward_values() {
    for (const Array& value : loop_.body.values()) {
      const std::size_t i = loop_.body.number_of(value);
      if (i >= loop_.carries && i < inputs_.size()) {
        (loop_.is_invariant(i) ? draft_.invariants : draft_.slices).add(value, inputs_[i]);
      } else if (i < loop_.carries || is_worth_keeping(value)) {
        draft_.slices.add(value, loop_.stacked(whole_, value));
      }
    }
  }

  /// What an invariant gets from one reader, given that reader's cotangent at every step.
  Array in_bulk(std::size_t input, const Array& reader, const Array& cotangents) const {
    Arrays arguments = inputs_;
    arguments[input] = as_variables({inputs_[input]})[0];
    Batched steps{loop_.length, {}, {}};
    for (const Array& operand : reader.node().inputs) {
      const std::size_t i = loop_.body.number_of(operand);
      const bool is_shared = i < inputs_.size() && loop_.is_invariant(i);
      steps.arrays.push_back(is_shared ? arguments[i] : loop_.stacked(whole_, operand));
      steps.varies.push_back(!is_shared);
    }
    const Array all = reader.node().operation->batched(reader, steps);
    return Gradients({&all, 1}, {&cotangents, 1}, {&arguments[input], 1}).of(arguments[input]);
  }

  const Loop& loop_;
  const Array& whole_;
  const Arrays& inputs_;
  LoopDraft draft_;
  std::vector<Sum> last_;
  Bindings seeds_;                    ///< Values of the forward step, and their cotangents.
  std::vector<std::size_t> carried_;  ///< The input whose gradient each carry ends as.
  std::vector<Output> outputs_;
};

}  // namespace

Arrays Loop::pull_back_all(const Arrays& results, const Arrays& cotangents,
                           const std::vector<bool>& wanted) const {
  return Backward(*this, results, cotangents).gradients(wanted);
}

}  // namespace graft::detail
