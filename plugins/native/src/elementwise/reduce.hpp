#pragma once

#include "elementwise/evaluator.hpp"
#include "elementwise/totals.hpp"

namespace graft::native {

/// Evaluates the prologue on boxes of two axes and folds each into totals. The boxes that share
/// their outputs form a group, and a long group is cut into splits, by the problem alone.
class ReduceKernel : public plugin::Implements<Reduce> {
 public:
  static Support supports(const Problem& problem) { return support_for(problem.params.prologue); }
  ReduceKernel(const Problem& problem, const Machine& machine);

  std::size_t workspace_bytes() const;
  void run(const Call& call) const;

 private:
  ReduceKernel(const Expression& expression, const Problem& problem, const Machine& machine);

  bool keeps(std::size_t axis) const { return ((kept_axes_ >> axis) & 1) != 0; }
  void fold(const Box& box, const void* values, std::byte* totals) const;
  void store(const Call& call, const Box& box, const std::byte* totals, std::byte* results) const;
  void run_task(const Call& call, Index task, std::byte* slot) const;
  std::byte* split_totals(const Call& call, Index split, Index group) const;

  plugin::Host host_;
  std::size_t y_;
  Tiling tiling_;
  Schedule schedule_;
  Totals totals_;
  CopyRoutine copy_;
  unsigned kept_axes_ = 0;
  Index group_count_, group_outputs_ = 1, group_boxes_, split_count_, task_count_;
  /// In bytes: where a slot's parts lie, its size, and where the slots start.
  Index totals_offset_, results_offset_, slot_bytes_, slots_offset_;
};

}  // namespace graft::native
