// The form on which the compiler's first passes work: a list in which inputs come first.
#pragma once

#include <graft/graph/program.hpp>
#include <unordered_map>

#include "node.hpp"

namespace graft::detail {

/// A position in Graph::terms.
using TermId = std::size_t;

struct Term {
  std::shared_ptr<const Operation> operation;
  std::vector<TermId> inputs;
  DType dtype;
  Shape shape;
  std::shared_ptr<const std::string> label{};

  // For a computation: set by `on`, or else by placement.
  std::optional<Backend> backend{};
  std::vector<Declined> declined{};
};

/// The first terms are the parameters, in order.
struct Graph {
  std::vector<Term> terms;
  std::vector<TermId> results;

  /// A term's inputs and then its result, all contiguous: the plainest form of its problem.
  std::vector<Operand> plain_operands(const Term& term) const;
};

/// The operands of one member of a batch, which lies on each operand's first `batch_rank` axes.
std::vector<Operand> unbatched(std::vector<Operand> operands, std::size_t batch_rank);

/// Terms of one graph as those of another, in which term i has become `ids[i]`.
inline std::vector<TermId> renumbered(std::vector<TermId> terms, std::span<const TermId> ids) {
  for (TermId& term : terms) {
    term = ids[term];
  }
  return terms;
}

/// Builds a graph in which equal work appears once.
class GraphBuilder {
 public:
  /// Makes room for so many terms.
  void reserve(std::size_t count);
  /// Returns an equal term, if there is one.
  TermId add(Term term);

  const Graph& graph() const { return graph_; }
  Graph finish(std::vector<TermId> results) &&;

 private:
  /// A place in a flat hash table, which is free while its hash is 0.
  struct Slot {
    std::uint64_t hash = 0;
    TermId id = 0;
  };

  Graph graph_;
  std::vector<Slot> known_;
};

/// The graph behind some arrays, with nothing that they do not need. Throws if they depend on a
/// placeholder that is not among the parameters.
Graph flatten(std::span<const Array> parameters, std::span<const Array> results);

/// The graph of a term's lowering, whose parameters stand for its inputs, or nothing.
std::optional<Graph> lowering_of(const Graph& graph, const Term& term);

}  // namespace graft::detail
