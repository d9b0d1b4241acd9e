#include "compiler/lay_out.hpp"

#include <algorithm>
#include <graft/capabilities/map.hpp>

#include "compiler/control.hpp"
#include "compiler/fold.hpp"
#include "compiler/form.hpp"
#include "compiler/parts.hpp"
#include "control/compound.hpp"
#include "operations/elementwise.hpp"

namespace graft::detail {
namespace {

class Planner {
 public:
  Planner(const Runtime& runtime, const Graph& graph, const Interface& interface)
      : graph_(graph),
        interface_(interface),
        is_result_(graph.terms.size()),
        parts_(parts_of(graph)),
        plan_(runtime) {
    plan_.buffers.reserve(graph.terms.size());
    for (std::size_t i = 0; i < interface.arguments.size(); ++i) {
      locations_[i] = plan_.add_buffer(
          {.kind = Buffer::Kind::argument, .operand = interface.arguments[i], .position = i});
    }
    for (const TermId result : graph.results) {
      is_result_[result] = true;
    }
    for (std::size_t i = 0; i < interface.result_alignments.size(); ++i) {
      TermId source = graph.results[i];
      while (graph.terms[source].operation->as<Rearrangement>()) {
        source = graph.terms[source].inputs[0];
      }
      alignments_.emplace(source, interface.result_alignments[i]);
    }
    for (TermId id = 0; id < graph.terms.size(); ++id) {
      if (graph.terms[id].operation->as<Result>())
        results_of_[graph.terms[id].inputs[0]].push_back(id);
    }
  }

  void add(const Group& group) {
    const TermId id = group.members.back();
    const Term& term = graph_.terms[id];
    if (const auto* constant = term.operation->as<Constant>()) {
      locations_[id] = plan_.add_buffer({.kind = Buffer::Kind::constant,
                                         .operand = constant->tensor.operand(),
                                         .constant = constant->tensor});
    } else if (const auto* rearrangement = term.operation->as<Rearrangement>()) {
      Location input = locations_.at(term.inputs[0]);
      if (!rearrangement->apply(input.view, term.shape)) input = plain_copy_of(term.inputs[0]);
      locations_[id] = {input.buffer, rearrangement->apply(input.view, term.shape).value()};
    } else if (const auto* assembly = term.operation->as<Assembly>()) {
      add_assembly(id, *assembly);
    } else if (term.operation->as<Computation>()) {
      add_computation(group);
    } else if (results_of_.contains(id)) {
      add_compound(id);
    }
  }

  Plan finish() && {
    for (const TermId id : graph_.results) {
      const std::uint32_t alignment = interface_.result_alignments.empty()
                                          ? Operand::kFullAlignment
                                          : interface_.result_alignments[plan_.results.size()];
      Location location = locations_.at(id);
      const Buffer& buffer = plan_.buffers[location.buffer];
      if (buffer.kind != Buffer::Kind::temporary || !location.view.contiguous() ||
          location.view.size() != buffer.operand.size() || buffer.operand.alignment > alignment ||
          interface_.copies_results) {
        location = plan_.copy_of(location, alignment);
      }
      plan_.buffers[location.buffer].kind = Buffer::Kind::result;
      plan_.buffers[location.buffer].position = plan_.results.size();
      plan_.results.push_back(Layout::dense(location.view.dtype, location.view.shape));
    }
    drop_unread_constants();
    return std::move(static_cast<Plan&>(plan_));
  }

 private:
  /// A buffer for a term, which promises no more than a result that it may become.
  Location add_buffer_for(TermId id, const Axes& order) {
    const Term& term = graph_.terms[id];
    const auto limit = alignments_.find(id);
    return locations_[id] = plan_.add_temporary(
               Layout::dense(term.dtype, term.shape, order),
               limit == alignments_.end() ? Operand::kFullAlignment : limit->second);
  }

  void add_compound(TermId id) {
    ControlTerm control{graph_.terms[id], {}, {}};
    for (const TermId input : control.term.inputs) {
      control.inputs.push_back(locations_.at(input));
    }
    const std::vector<TermId>& results = results_of_.at(id);
    for (const TermId result : results) {
      control.results.push_back(graph_.terms[result].operation->as<Result>()->index);
    }
    const std::vector<Location> made = add_control(plan_, control);
    for (std::size_t i = 0; i < results.size(); ++i) {
      locations_[results[i]] = made[i];
    }
  }

  /// A contiguous copy of a term, made once.
  Location plain_copy_of(TermId id) {
    const auto [entry, is_new] = copies_.try_emplace(id);
    if (is_new) {
      entry->second = plan_.copy_of(locations_.at(id));
      fold_constants(plan_, plan_.steps.size() - 1);
    }
    return entry->second;
  }

  /// Images that are joined or padded keep their channels last, if they have them so.
  Axes order_of_assembly(TermId id) const {
    const Term& term = graph_.terms[id];
    const Axes plain = Dims::iota(term.shape.size());
    if (plain.size() < 4 || is_result_[id]) return plain;
    const Axes channels_last = joined(joined({0}, plain.subrange(2, plain.size())), {1});
    const auto has_them_last = [&](TermId input) {
      const auto found = locations_.find(input);
      if (found == locations_.end()) return false;
      const View& view = found->second.view;
      return view.rank() == plain.size() && view.is_dense(channels_last) && !view.contiguous();
    };
    return std::ranges::any_of(term.inputs, has_them_last) ? channels_last : plain;
  }

  void add_assembly(TermId id, const Assembly& assembly) {
    const Term& term = graph_.terms[id];
    const bool is_begun = locations_.contains(id);
    const Location whole = is_begun ? locations_.at(id) : add_buffer_for(id, order_of_assembly(id));
    const std::size_t first = plan_.steps.size();
    for (std::size_t i = 0; i < term.inputs.size(); ++i) {
      const Location part{whole.buffer, assembly.part(whole.view, i)};
      const Operation& source = *graph_.terms[term.inputs[i]].operation;
      if (is_literal(source)) {
        MapBuilder fill;
        fill.output(source.as<Elementwise>()->emit(fill, {}, term.dtype));
        plan_.add_move(fill.program(), {part}, "fill");
      } else if (locations_.at(term.inputs[i]) != part) {
        plan_.add_move(identity_program(term.dtype), {locations_.at(term.inputs[i]), part}, "join");
      }
    }
    if (!is_result_[id] && !is_begun) fold_constants(plan_, first);
  }

  /// Moves a Map's outputs to their places in assemblies, if its backend agrees. The operands end
  /// with the outputs.
  void write_into_assemblies(const Group& group, std::vector<Location>& operands) {
    const std::size_t inputs = group.inputs.size();
    const auto reads = [&](const auto& is_so) {
      return std::ranges::any_of(std::span(operands).first(inputs), is_so);
    };
    // Work on constants is about to be folded, into a buffer of its own.
    if (group.product ||
        !reads([&](const Location& input) { return !plan_.operand_at(input).constant; }))
      return;
    for (std::size_t i = 0; i < group.outputs.size(); ++i) {
      const auto found = parts_.find(group.outputs[i]);
      if (found == parts_.end()) continue;
      const auto [id, position] = found->second;
      const Term& term = graph_.terms[id];
      const Location whole = locations_.contains(id)
                                 ? locations_.at(id)
                                 : add_buffer_for(id, Dims::iota(term.shape.size()));
      std::vector<Location> moved = operands;
      moved[inputs + i] = {whole.buffer,
                           term.operation->as<Assembly>()->part(whole.view, position)};
      const Backend& backend = *graph_.terms[group.members.back()].backend;
      if (reads([&](const Location& input) { return input.buffer == whole.buffer; }) ||
          !backend.query(problem_of(graph_, group, plan_.operands_at(moved))).accepted) {
        continue;
      }
      locations_[group.outputs[i]] = moved[inputs + i];
      operands = std::move(moved);
    }
  }

  void add_computation(const Group& group) {
    std::vector<Location> operands;
    operands.reserve(group.inputs.size() + group.outputs.size());
    for (const TermId input : group.inputs) {
      operands.push_back(locations_.at(input));
    }
    const bool gives_result =
        std::ranges::any_of(group.outputs, [&](TermId id) { return is_result_[id]; });
    const Form form = choose_form(graph_, group, plan_.operands_at(operands), gives_result);
    for (std::size_t i = 0; i < group.inputs.size(); ++i) {
      if (form.copied[i]) operands[i] = plain_copy_of(group.inputs[i]);
    }
    for (const TermId output : group.outputs) {
      operands.push_back(add_buffer_for(output, form.order));
    }
    if (std::ranges::any_of(group.outputs, [&](TermId id) { return parts_.contains(id); }))
      write_into_assemblies(group, operands);

    const std::size_t first = plan_.steps.size();
    const Term& last = graph_.terms[group.members.back()];
    Step step{*last.backend,
              problem_of(graph_, group, unbatched(plan_.operands_at(operands), form.batch_rank)),
              operands,
              {},
              {}};
    describe(group, step);
    for (std::int64_t member = 0; member < element_count(last.shape.subrange(0, form.batch_rank));
         ++member) {
      for (std::size_t i = 0; i < operands.size(); ++i) {
        step.operands[i].view = batch_member(operands[i].view, form.batch_rank, member);
      }
      plan_.add_step(step);
    }
    if (!gives_result) fold_constants(plan_, first);
  }

  void describe(const Group& group, Step& step) const {
    for (const TermId member : group.members) {
      const Term& term = graph_.terms[member];
      step.operations.push_back(term.operation->name());
      if (term.label && !std::ranges::contains(step.labels, *term.label))
        step.labels.push_back(*term.label);
      for (const Declined& declined : term.declined) {
        if (!std::ranges::contains(step.declined, declined)) step.declined.push_back(declined);
      }
    }
  }

  void drop_unread_constants() {
    std::vector<bool> read(plan_.buffers.size());
    for (const Step& step : plan_.steps) {
      for (const Location& operand : step.operands) {
        read[operand.buffer] = true;
      }
    }
    for (std::size_t buffer = 0; buffer < read.size(); ++buffer) {
      if (!read[buffer]) plan_.buffers[buffer].constant = {};
    }
  }

  const Graph& graph_;
  const Interface& interface_;
  std::vector<bool> is_result_;
  std::unordered_map<TermId, std::uint32_t> alignments_;
  std::unordered_map<TermId, std::vector<TermId>> results_of_;  ///< Each loop or branch.
  std::unordered_map<TermId, Location> locations_;
  std::unordered_map<TermId, Location> copies_;
  std::unordered_map<TermId, Part> parts_;
  PlanBuilder plan_;
};

}  // namespace

Plan lay_out(const Runtime& runtime, const Graph& graph, std::span<const Group> groups,
             const Interface& interface) {
  Planner planner(runtime, graph, interface);
  for (const Group& group : groups) {
    planner.add(group);
  }
  return std::move(planner).finish();
}

}  // namespace graft::detail
