#include "compiler/graph.hpp"

#include "operations/collectives.hpp"

namespace graft::detail {

std::vector<Operand> Graph::plain_operands(const Term& term) const {
  std::vector<Operand> operands;
  operands.reserve(term.inputs.size() + 1);
  for (const TermId input : term.inputs) {
    operands.emplace_back(Layout::dense(terms[input].dtype, terms[input].shape));
  }
  operands.emplace_back(Layout::dense(term.dtype, term.shape));
  return operands;
}

std::vector<Operand> unbatched(std::vector<Operand> operands, std::size_t batch_rank) {
  for (Operand& operand : operands) {
    for (std::size_t axis = 0; axis < batch_rank; ++axis) {
      const View next{{operand.dtype}, operand.shape[axis] > 1 ? operand.strides[axis] : 0};
      operand.alignment = std::min(operand.alignment, next.alignment());
    }
    operand.strides = operand.strides.subrange(batch_rank, operand.rank());
    operand.shape = operand.shape.subrange(batch_rank, operand.rank());
  }
  return operands;
}

TermId GraphBuilder::add(Term term) {
  std::string key = term.operation->name() + to_string(term.shape) + bytes_of(term.dtype) +
                    bytes_of(term.inputs.size());
  for (const TermId input : term.inputs) {
    key += bytes_of(input);
  }
  if (term.backend) key += term.backend->name();
  key += '\0' + term.operation->attributes();
  const auto [entry, is_new] = known_.try_emplace(std::move(key), graph_.terms.size());
  if (is_new) graph_.terms.push_back(std::move(term));
  return entry->second;
}

Graph GraphBuilder::finish(std::vector<TermId> results) && {
  graph_.results = std::move(results);
  return std::move(graph_);
}

Graph flatten(std::span<const Array> parameters, std::span<const Array> results) {
  GraphBuilder builder;
  std::unordered_map<const Node*, TermId> ids;
  const auto ids_of = [&](std::span<const Array> arrays) {
    std::vector<TermId> found;
    for (const Array& array : arrays) {
      found.push_back(ids.at(&array.node()));
    }
    return found;
  };
  const auto add = [&](const Node& node) {
    ids[&node] =
        builder.add({node.operation, ids_of(node.inputs), node.dtype, node.shape, node.label});
  };

  for (const Array& parameter : parameters) {
    if (operation_of<Placeholder>(parameter) == nullptr || ids.contains(&parameter.node())) {
      throw Error("each parameter of a program must be a placeholder of its own");
    }
    add(parameter.node());
  }
  for (const Array& array : in_running_order(results)) {
    if (!operation_of<Placeholder>(array)) {
      add(array.node());
    } else if (!ids.contains(&array.node())) {
      throw Error(
          "an argument of a function that is being compiled or traced has no value yet; use cond() "
          "or where() "
          "in place of a branch, or return what you want to read");
    }
  }
  return std::move(builder).finish(ids_of(results));
}

std::optional<Graph> lowering_of(const Graph& graph, const Term& term) {
  std::vector<Array> inputs;
  inputs.reserve(term.inputs.size());
  for (const TermId input : term.inputs) {
    inputs.push_back(placeholder(graph.terms[input].dtype, graph.terms[input].shape));
  }
  const Array result = term.operation->as<Computation>()->lower(inputs, term.shape);
  if (!result.has_value()) return std::nullopt;
  return flatten(inputs, {&result, 1});
}

}  // namespace graft::detail
