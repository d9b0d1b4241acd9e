#pragma once

#include "compiler/graph.hpp"

namespace graft::detail {

/// Terms that run as one kernel. A cheap term may be a member of several groups.
struct Group {
  std::vector<TermId> members;  ///< In order.
  std::vector<TermId> inputs;   ///< What it reads from memory.
  std::vector<TermId> outputs;  ///< The members that something else needs.
  /// A member of which the others are the epilogue. Its inputs come first.
  std::optional<TermId> product{};
};

/// Writes elementwise terms as a Map program.
class ProgramWriter {
 public:
  ProgramWriter(const Graph& graph, std::span<const TermId> inputs);

  const MapProgram& giving(std::span<const TermId> outputs);
  MapValue value_of(TermId id);

 private:
  const Graph& graph_;
  MapBuilder builder_;
  std::unordered_map<TermId, MapValue> values_;
};

/// Whether the group holds a Map program, and so needs no memory for the literals that it reads.
bool has_program(const Graph& graph, const Group& group);

/// `operands` are the group's inputs and then its outputs.
AnyProblem problem_of(const Graph& graph, const Group& group, std::vector<Operand> operands);

/// The group's problem on contiguous operands.
AnyProblem plain_problem_of(const Graph& graph, const Group& group);

/// Two groups with programs as one that gives `outputs`, unless that is more than a Map program
/// holds or its backend declines it.
std::optional<Group> united(const Graph& graph, const Group& earlier, const Group& later,
                            std::vector<TermId> outputs);

/// Whether a value of so many elements is worth computing once, from constants of which the largest
/// has `source_size`. One that is far larger than they are is cheaper to compute than to keep.
inline bool is_worth_folding(std::int64_t size, std::int64_t source_size) {
  constexpr std::int64_t kSmall = 1 << 16;
  return size <= std::max(kSmall, source_size);
}

}  // namespace graft::detail
