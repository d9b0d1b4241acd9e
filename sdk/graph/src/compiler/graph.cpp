#include "compiler/graph.hpp"

#include <bit>

#include "operations/collectives.hpp"

namespace graft::detail {
namespace {

std::uint64_t hash_of(const Term& term) {
  std::uint64_t hash = std::hash<std::string>()(term.operation->attributes());
  const auto mix = [&](std::uint64_t word) {
    hash = std::rotl((hash ^ word) * 0x9e3779b97f4a7c15U, 32);
  };
  mix(std::hash<std::string>()(term.operation->name()));
  for (const TermId input : term.inputs) {
    mix(input);
  }
  for (const std::int64_t extent : term.shape) {
    mix(extent);
  }
  return std::max<std::uint64_t>(hash, 1);
}

bool are_equal(const Term& a, const Term& b) {
  return a.inputs == b.inputs && a.dtype == b.dtype && a.shape == b.shape &&
         a.backend == b.backend && a.operation->name() == b.operation->name() &&
         a.operation->attributes() == b.operation->attributes();
}

}  // namespace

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

void GraphBuilder::reserve(std::size_t count) {
  graph_.terms.reserve(count);
  if (2 * count <= known_.size()) return;
  for (const Slot& slot : std::exchange(known_, std::vector<Slot>(std::bit_ceil(2 * count)))) {
    if (slot.hash == 0) continue;
    std::size_t place = slot.hash & (known_.size() - 1);
    while (known_[place].hash != 0) {
      place = (place + 1) & (known_.size() - 1);
    }
    known_[place] = slot;
  }
}

TermId GraphBuilder::add(Term term) {
  if (2 * graph_.terms.size() >= known_.size()) reserve(2 * graph_.terms.size() + 8);
  const std::uint64_t hash = hash_of(term);
  std::size_t place = hash & (known_.size() - 1);
  for (; known_[place].hash != 0; place = (place + 1) & (known_.size() - 1)) {
    const Slot& slot = known_[place];
    if (slot.hash == hash && are_equal(graph_.terms[slot.id], term)) return slot.id;
  }
  known_[place] = {hash, graph_.terms.size()};
  graph_.terms.push_back(std::move(term));
  return known_[place].id;
}

Graph GraphBuilder::finish(std::vector<TermId> results) && {
  graph_.results = std::move(results);
  return std::move(graph_);
}

Graph flatten(std::span<const Array> parameters, std::span<const Array> results) {
  GraphBuilder builder;
  const Arrays order = in_running_order(results);
  builder.reserve(parameters.size() + order.size());
  NodeMap<TermId> ids;
  const auto ids_of = [&](std::span<const Array> arrays) {
    std::vector<TermId> found;
    found.reserve(arrays.size());
    for (const Array& array : arrays) {
      found.push_back(ids.at(array));
    }
    return found;
  };
  const auto add = [&](const Array& array) {
    const Node& node = array.node();
    ids.insert(array, builder.add({node.operation, ids_of(node.inputs), node.dtype, node.shape,
                                   node.label}));
  };

  for (const Array& parameter : parameters) {
    if (operation_of<Placeholder>(parameter) == nullptr || ids.find(parameter) != nullptr) {
      throw Error("each parameter of a program must be a placeholder of its own");
    }
    add(parameter);
  }
  for (const Array& array : order) {
    if (!operation_of<Placeholder>(array)) {
      add(array);
    } else if (!ids.find(array)) {
      throw Error(
          "an argument of a function that is being compiled or traced has no value yet; use cond() "
          "or where() in place of a branch, or return what you want to read");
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
