#include "compiler/control.hpp"

#include <algorithm>

#include "compiler/pipeline.hpp"
#include "compiler/place.hpp"
#include "compiler/recurrence.hpp"
#include "control/branch.hpp"

namespace graft::detail {
namespace {

/// The graph of some of a body's values. An `on` around the whole operation covers them too.
Graph body_graph(const Runtime& runtime, const Term& term, Arrays values) {
  for (Array& value : values) {
    if (term.backend) value = on(term.backend->name(), value);
  }
  return graph_of(runtime, term.operation->as<Compound>()->body.parameters(), values);
}

/// Whether all of a placed graph's work is sure to be in one memory space.
bool keeps_to_one_memory(const Runtime& runtime, const Graph& graph) {
  const Backend* first = nullptr;
  for (const Term& term : graph.terms) {
    // What is nested has yet to be placed.
    if (term.operation->as<Compound>() && !term.backend) {
      return std::ranges::all_of(runtime.backends(), [&](const Backend& backend) {
        return share_memory(backend, runtime.backends()[0]);
      });
    }
    if (!term.backend) continue;
    if (first != nullptr && !share_memory(*first, *term.backend)) return false;
    first = &*term.backend;
  }
  return true;
}

/// Each written operand lives where the body's result is computed.
void add_control_step(PlanBuilder& plan, Control control, std::vector<Location> operands,
                      std::vector<Declined> declined) {
  const Plan& body = control.bodies[0];
  std::vector<std::pair<std::size_t, Backend>> homes;
  for (const Buffer& buffer : body.buffers) {
    if (buffer.kind != Buffer::Kind::result) continue;
    homes.emplace_back(operands[control.arguments + buffer.position].buffer, *buffer.home);
  }
  plan.steps.push_back({.backend = body.steps[0].backend,
                        .problem = std::nullopt,
                        .operands = std::move(operands),
                        .operations = {control.name},
                        .declined = std::move(declined),
                        .control = std::make_shared<Control>(std::move(control))});
  for (const auto& [buffer, home] : homes) {
    plan.buffers[buffer].home = home;
  }
}

std::vector<Location> add_branch(PlanBuilder& plan, const Branch& branch,
                                 const ControlTerm& request) {
  std::vector<Location> operands(request.inputs.begin(), request.inputs.end() - 1);
  Control control{.name = branch.name(), .summary = "", .arguments = operands.size()};
  const Interface interface{plan.operands_at(operands)};
  for (const bool truth : {true, false}) {
    Arrays values;
    values.reserve(request.results.size());
    for (const std::size_t index : request.results) {
      values.push_back(branch.side(truth)[index]);
    }
    const Graph graph = place(plan.runtime, body_graph(plan.runtime, request.term, values));
    control.bodies.push_back(plan_of(plan.runtime, graph, interface));
  }
  std::vector<Location> results;
  for (const Layout& layout : control.bodies[0].results) {
    operands.push_back(results.emplace_back(plan.add_temporary(layout)));
  }
  operands.push_back(request.inputs.back());
  control.summary = "one of two bodies, as a bool on the host says";
  add_control_step(plan, std::move(control), std::move(operands), {});
  return results;
}

/// Rows in one buffer, each of them a contiguous value of the body.
struct Rows {
  Rows(PlanBuilder& plan, const Term& value, std::int64_t count)
      : row(Layout::dense(value.dtype, value.shape)),
        // Empty rows too must lie apart, or the core would take them for one operand.
        pitch(std::max<std::int64_t>(row.size(), 1)),
        buffer(plan.add_temporary(Layout::dense(value.dtype, {count, pitch})).buffer) {}

  Location at(std::int64_t index) const { return {buffer, {row, index * pitch}}; }
  Location from(std::int64_t first, std::int64_t count) const {
    return {buffer, {Layout::dense(row.dtype, joined({count}, row.shape)), first * pitch}};
  }

  Layout row;
  std::int64_t pitch;
  std::size_t buffer;
};

/// Gives the operands of a loop's body their places, which move at each step so that nothing has to
/// be copied. A carry takes turns in two rows, or has a row for each step if those are wanted.
class LoopPlanner {
 public:
  LoopPlanner(PlanBuilder& plan, const Loop& loop, const ControlTerm& request, Graph placed)
      : plan_(plan),
        loop_(loop),
        request_(request),
        graph_(std::move(placed)),
        stacked_(graph_.results.begin() + std::ssize(loop.next()), graph_.results.end()),
        // Coherence is by buffer: a row that another memory reads would take all the rows there.
        shares_rows_(keeps_to_one_memory(plan.runtime, graph_)),
        direction_(loop.from == From::first ? 1 : -1),
        first_step_(loop.from == From::first ? 0 : loop.length - 1) {
    graph_.results.resize(loop.carries);
  }

  LoopLocations add(std::vector<Declined> declined) && {
    for (std::size_t i = 0; i < request_.inputs.size(); ++i) {
      if (i < loop_.carries) {
        add_carry(i);
      } else {
        add_input(i);
      }
    }
    for (const TermId id : stacked_) {
      if (!histories_.contains(id)) add_output(id);
      locations_.stacked.push_back(histories_.at(id));
    }
    add_step(std::move(declined));
    return std::move(locations_);
  }

 private:
  struct Moving {
    Location first;
    Advance advance;
  };

  void add_carry(TermId carry) {
    const TermId next = graph_.results[carry];
    const auto is_wanted = [&](TermId id) {
      return std::ranges::contains(stacked_, id) && !histories_.contains(id);
    };
    const bool keeps_all = shares_rows_ && (is_wanted(carry) || is_wanted(next));
    const std::int64_t steps = loop_.length;
    const Rows rows(plan_, graph_.terms[carry], keeps_all ? steps + 1 : 2);
    const std::int64_t size = rows.pitch;
    if (keeps_all) {
      const std::int64_t start = direction_ > 0 ? 0 : steps;
      arguments_.push_back({rows.at(start), {direction_ * size}});
      results_.push_back({rows.at(start + direction_), {direction_ * size}});
      locations_.last.push_back(rows.at(steps - start));
      histories_.emplace(carry, rows.from(direction_ > 0 ? 0 : 1, steps));
      histories_.emplace(next, rows.from(direction_ > 0 ? 1 : 0, steps));
    } else {
      arguments_.push_back({rows.at(0), {size, true}});
      results_.push_back({rows.at(1), {-size, true}});
      locations_.last.push_back(rows.at(steps % 2));
    }
    plan_.add_move(identity_program(rows.row.dtype),
                   {request_.inputs[carry], arguments_.back().first}, "copy");
  }

  void add_input(std::size_t input) {
    const auto& [buffer, view] = request_.inputs[input];
    if (loop_.is_invariant(input)) {
      arguments_.push_back({{buffer, view}, {}});
    } else {
      const std::int64_t stride = view.size() == 0 ? 0 : direction_ * view.strides[0];
      arguments_.push_back({{buffer, batch_member(view, 1, first_step_)}, {stride}});
    }
  }

  void add_output(TermId id) {
    const Rows rows(plan_, graph_.terms[id], loop_.length);
    graph_.results.push_back(id);
    results_.push_back({rows.at(first_step_), {direction_ * rows.pitch}});
    histories_.emplace(id, rows.from(0, loop_.length));
  }

  /// What holds of an operand at every step.
  Operand operand_of(const Moving& moving) const {
    Operand operand = plan_.operand_at(moving.first);
    const View advanced{{operand.dtype}, moving.advance.stride};
    operand.alignment = std::min(operand.alignment, advanced.alignment());
    // A backend would keep a packed copy of each slice.
    operand.constant = operand.constant && moving.advance.stride == 0;
    return operand;
  }

  void add_step(std::vector<Declined> declined) {
    Control control{loop_.name(), loop_.details(), arguments_.size(), loop_.length};
    Interface interface{.arguments = {}, .copies_results = !shares_rows_};
    std::vector<Location> operands;
    for (const Moving& moving : arguments_) {
      interface.arguments.push_back(operand_of(moving));
      operands.push_back(moving.first);
      control.advances.push_back(moving.advance);
    }
    for (const Moving& moving : results_) {
      interface.result_alignments.push_back(operand_of(moving).alignment);
      operands.push_back(moving.first);
      control.advances.push_back(moving.advance);
    }
    control.bodies.push_back(plan_of(plan_.runtime, graph_, interface));
    add_control_step(plan_, std::move(control), std::move(operands), std::move(declined));
  }

  PlanBuilder& plan_;
  const Loop& loop_;
  const ControlTerm& request_;
  Graph graph_;
  std::vector<TermId> stacked_;
  bool shares_rows_;
  std::int64_t direction_, first_step_;
  std::vector<Moving> arguments_, results_;
  std::unordered_map<TermId, Location> histories_;
  LoopLocations locations_;
};

std::vector<Location> add_loop(PlanBuilder& plan, const Loop& loop, const ControlTerm& request) {
  Arrays values(loop.next().begin(), loop.next().end());
  for (const std::size_t index : request.results) {
    if (index >= loop.carries) values.push_back(loop.value_of(index));
  }
  const Graph graph = body_graph(plan.runtime, request.term, values);
  std::vector<Declined> declined;
  std::optional<LoopLocations> made = add_recurrence(plan, loop, graph, request.inputs, declined);
  if (!made) made = LoopPlanner(plan, loop, request, place(plan.runtime, graph)).add(declined);

  std::vector<Location> results;
  results.reserve(request.results.size());
  auto next_stacked = made->stacked.begin();
  for (const std::size_t index : request.results) {
    results.push_back(index < loop.carries ? made->last[index] : *next_stacked++);
  }
  return results;
}

}  // namespace

std::vector<Location> add_control(PlanBuilder& plan, const ControlTerm& control) {
  const Operation& operation = *control.term.operation;
  if (const auto* loop = operation.as<Loop>()) return add_loop(plan, *loop, control);
  return add_branch(plan, *operation.as<Branch>(), control);
}

}  // namespace graft::detail
