#include "compiler/recurrence.hpp"

#include <algorithm>
#include <graft/capabilities/map.hpp>
#include <graft/capabilities/recurrence.hpp>

#include "compiler/group.hpp"

namespace graft::detail {
namespace {

/// A view that is the same at each step but for its offset, as one view with an axis of steps.
View over_steps(const View& first, std::int64_t count, std::int64_t stride) {
  return {{first.dtype, joined({count}, first.shape), joined({stride}, first.strides)},
          first.offset};
}

View in_step_order(const View& view, const Loop& loop) {
  return loop.from == From::first ? view : view.sliced(0, {loop.length - 1, -1, -1});
}

/// Finds the operands and the parameters. Its functions throw ShapeError, as the capability's own
/// check does, for a body that is no Recurrence.
class Recogniser {
 public:
  Recogniser(const Loop& loop, const Graph& body, const std::vector<Location>& inputs)
      : loop_(loop),
        body_(body),
        operands_(inputs.begin(), inputs.begin() + std::ssize(loop.next())) {
    expect(loop.carries > 0 && body.terms.size() <= 2 * GRAFT_MAP_MAX_INSTRUCTIONS, "too long");
    for (TermId id = 0; id < body.terms.size(); ++id) {
      if (id < loop.carries) {
        read_.push_back(id);
      } else if (id < inputs.size()) {
        const View& view = inputs[id].view;
        sequences_[id] = {inputs[id].buffer, loop.is_invariant(id)
                                                 ? over_steps(view, loop.length, 0)
                                                 : in_step_order(view, loop)};
      } else {
        add(id);
      }
    }
    for (const TermId result : body.results) {
      note_read(result);
    }
    if (read_.size() == loop.carries && body.results.size() == loop.carries) {
      // Only a sequence can tell how many steps there are.
      read_.push_back(0);
      operands_.push_back({inputs[0].buffer, over_steps(inputs[0].view, loop.length, 0)});
    }
  }

  const std::vector<Location>& inputs() const { return operands_; }

  Recurrence::Params params() const {
    ProgramWriter writer(body_, read_);
    Recurrence::Params params{};
    for (const TermId id : std::span(body_.results).subspan(loop_.carries)) {
      expect(params.kept_count < GRAFT_RECURRENCE_MAX_KEPT, "too many histories");
      params.kept[params.kept_count++] = writer.value_of(id).number();
    }
    params.step = writer.giving(std::span(body_.results).first(loop_.carries));
    return params;
  }

  /// The last carries and the histories, as they would lie in buffers of their own.
  std::vector<View> outputs() const {
    std::vector<View> views;
    for (const TermId id : body_.results) {
      const Term& term = body_.terms[id];
      const bool is_carry = views.size() < loop_.carries;
      const View dense{
          Layout::dense(term.dtype, is_carry ? term.shape : joined({loop_.length}, term.shape))};
      views.push_back(is_carry ? dense : in_step_order(dense, loop_));
    }
    return views;
  }

 private:
  void add(TermId id) {
    const Term& term = body_.terms[id];
    if (const auto* rearrangement = term.operation->as<Rearrangement>()) {
      expect(sequences_.contains(term.inputs[0]), "only a sequence can be rearranged");
      const auto [buffer, view] = sequences_.at(term.inputs[0]);
      const std::optional<View> first = rearrangement->apply(batch_member(view, 1, 0), term.shape);
      expect(first.has_value(), "a reshape needs a copy");
      sequences_[id] = {buffer, over_steps(*first, loop_.length, view.strides[0])};
      return;
    }
    const auto* computation = term.operation->as<Computation>();
    expect(computation != nullptr && computation->map_length() > 0, "not elementwise");
    for (const TermId input : term.inputs) {
      note_read(input);
    }
  }

  void note_read(TermId id) {
    if (!sequences_.contains(id) || std::ranges::contains(read_, id)) return;
    read_.push_back(id);
    operands_.push_back(sequences_.at(id));
  }

  const Loop& loop_;
  const Graph& body_;
  std::unordered_map<TermId, Location> sequences_;
  std::vector<TermId> read_;        ///< The step's inputs,
  std::vector<Location> operands_;  ///< and where they lie.
};

struct Candidate {
  AnyProblem problem;
  AnyProblem one_step;  ///< As a Map.
  std::vector<Location> inputs;
  std::vector<View> outputs;
};

std::optional<Candidate> candidate_of(const PlanBuilder& plan, const Loop& loop, const Graph& body,
                                      const std::vector<Location>& inputs) {
  try {
    const Recogniser recogniser(loop, body, inputs);
    const Recurrence::Params params = recogniser.params();
    const std::vector<View> outputs = recogniser.outputs();
    std::vector<Operand> operands = plan.operands_at(recogniser.inputs());
    for (const View& view : outputs) {
      operands.emplace_back(view).alignment = view.alignment();
    }
    std::vector<Operand> plain;
    for (const Operand& operand :
         std::span(operands).first(params.step.input_count + loop.carries)) {
      plain.emplace_back(Layout::dense(operand.dtype, operands[0].shape));
    }
    return Candidate{AnyProblem::of<Recurrence>(params, operands),
                     AnyProblem::of<Map>(params.step, plain), recogniser.inputs(), outputs};
  } catch (const ShapeError&) {
    return std::nullopt;
  }
}

/// The config's route, or the one backend that `on` has named. Empty if `on` has split the body.
std::vector<Backend> route_of(const Runtime& runtime, const Graph& body) {
  std::vector<std::optional<Backend>> pins;
  for (const Term& term : body.terms) {
    if (term.operation->as<Computation>()) pins.push_back(term.backend);
  }
  if (std::ranges::adjacent_find(pins, std::not_equal_to()) != pins.end()) return {};
  return pins.empty() || !pins[0] ? runtime.route(info_of<Recurrence>) : std::vector{*pins[0]};
}

LoopLocations add_kernel(PlanBuilder& plan, const Loop& loop, const Candidate& candidate,
                         Step step) {
  LoopLocations made;
  for (const View& view : candidate.outputs) {
    const Location whole = plan.add_temporary(Layout::dense(view.dtype, view.shape));
    (made.last.size() < loop.carries ? made.last : made.stacked).push_back(whole);
    step.operands.push_back({whole.buffer, view});
  }
  plan.add_step(std::move(step));
  return made;
}

}  // namespace

std::optional<LoopLocations> add_recurrence(PlanBuilder& plan, const Loop& loop, const Graph& body,
                                            const std::vector<Location>& inputs,
                                            std::vector<Declined>& declined) {
  if (plan.runtime.lowers(info_of<Recurrence>)) return std::nullopt;
  const std::optional<Candidate> candidate = candidate_of(plan, loop, body, inputs);
  if (!candidate) return std::nullopt;
  std::vector<std::string> operations;
  for (const Term& term : body.terms) {
    if (!term.inputs.empty() && term.operation->as<Computation>())
      operations.push_back(term.operation->name());
  }
  for (const Backend& backend : route_of(plan.runtime, body)) {
    const Verdict verdict = backend.query(candidate->problem);
    if (verdict.accepted) {
      return add_kernel(plan, loop, *candidate,
                        {backend, candidate->problem, candidate->inputs, operations, declined});
    }
    declined.push_back({backend.name(), "recurrence: " + verdict.reason});
    if (backend.query(candidate->one_step).accepted) break;
  }
  return std::nullopt;
}

}  // namespace graft::detail
