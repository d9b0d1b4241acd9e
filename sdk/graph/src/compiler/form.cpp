#include "compiler/form.hpp"

namespace graft::detail {
namespace {

/// Elementwise results follow the first input that has their shape and repeats nothing.
Axes order_like(const std::vector<Operand>& inputs, const Shape& shape) {
  for (const Operand& input : inputs) {
    const Axes order = input.axis_order();
    if (input.shape == shape && input.is_dense(order)) return order;
  }
  return Dims::iota(shape.size());
}

struct Question {
  const Graph& graph;
  const Group& group;
  const std::vector<Operand>& inputs;

  Verdict ask(const Form& form) const {
    std::vector<Operand> operands = inputs;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (form.copied[i]) operands[i] = Layout::dense(inputs[i].dtype, inputs[i].shape);
    }
    for (const TermId output : group.outputs) {
      operands.emplace_back(
          Layout::dense(graph.terms[output].dtype, graph.terms[output].shape, form.order));
    }
    const Backend& backend = *graph.terms[group.members.back()].backend;
    return backend.query(problem_of(graph, group, unbatched(std::move(operands), form.batch_rank)));
  }

  /// Copies inputs until the form is accepted, and then spares each copy that was not needed.
  bool make_acceptable(Form& form) const {
    if (ask(form).accepted) return true;
    form.copied.assign(inputs.size(), true);
    if (!ask(form).accepted) return false;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      form.copied[i] = false;
      form.copied[i] = !ask(form).accepted;
    }
    return true;
  }
};

}  // namespace

Form choose_form(const Graph& graph, const Group& group, const std::vector<Operand>& inputs,
                 bool row_major) {
  const Question question{graph, group, inputs};
  const Term& last = graph.terms[group.members.back()];
  const Form plain{std::vector<bool>(inputs.size()), Dims::iota(last.shape.size())};

  Form form = plain;
  if (!row_major) form.order = order_like(inputs, last.shape);
  if (const Verdict verdict = question.ask(form); verdict.accepted) {
    const Form preferred{form.copied, verdict.preferred[inputs.size()]};
    const bool differs = !row_major && !preferred.order.empty() && preferred.order != form.order;
    return differs && question.ask(preferred).accepted ? preferred : form;
  }

  form = plain;
  if (question.make_acceptable(form)) return form;
  form = plain;
  form.batch_rank = last.operation->as<Computation>()->batch_rank(last.shape);
  question.make_acceptable(form);
  return form;
}

}  // namespace graft::detail
