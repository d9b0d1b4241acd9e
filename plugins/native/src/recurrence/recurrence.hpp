#pragma once

#include "elementwise/expression.hpp"
#include "loops/nest.hpp"
#include "recurrence/stages.hpp"

namespace graft::native {

/// Takes each strip of neighbouring elements through all its steps, a cache-sized block at a time.
class RecurrenceKernel : public plugin::Implements<Recurrence> {
 public:
  static Support supports(const Problem& problem) { return support_for(problem.params.step); }
  RecurrenceKernel(const Problem& problem, const Machine& machine);

  std::size_t workspace_bytes() const;
  void run(const Call& call) const;

 private:
  using Axis = BasicAxis<std::vector<Index>>;

  /// An operand, and the buffer that its elements pass through.
  struct Stream {
    std::size_t operand;
    Stages::Place place;
    CopyRoutine copy;
    PlaneCopy::Strides strides;  ///< In the operand, from step to step and along a strip.
  };

  class Strip;

  static std::vector<Axis> axes_of(const Problem& problem);
  Stream stream_of(const Problem& problem, std::size_t operand, Stages::Place place,
                   const Machine& machine) const;

  plugin::Host host_;
  std::vector<Axis> axes_;  ///< Of the carries; at least one. Strips lie along the last.
  Index step_count_, width_, block_steps_;
  Stages stages_;
  std::vector<Stream> initial_, sequences_, last_, histories_, constants_;
  Index strip_count_, task_count_;
};

}  // namespace graft::native
