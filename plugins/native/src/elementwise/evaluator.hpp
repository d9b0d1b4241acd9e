#pragma once

#include "elementwise/schedule.hpp"

namespace graft::native {

/// Carries out a schedule box by box, on one thread.
class Evaluator {
 public:
  /// Computes the uniform values. `buffers` has room for the schedule's `buffer_bytes`.
  Evaluator(const Schedule& schedule, const Tiling& tiling, const graft_buffer* operands,
            std::byte* buffers);

  /// Returns the box's elements of the first output, in the box's order.
  const void* evaluate(const Box& box);

 private:
  void prefetch(Range elements) const;
  void compute(const Schedule::Action& action, Index count);
  void follow_chain(const Box& box);
  void gather(const Schedule::Action& action, const Box& box);
  void transfer(const Schedule::Action& action, const Box& box);
  void move(const Schedule::Action& action, const Box& box);
  void count(const Schedule::Action& action, const Box& box);

  const Schedule& schedule_;
  const Tiling& tiling_;
  const graft_buffer* operands_;
  std::array<std::byte*, Schedule::kMaxLocations> addresses_;

  /// What each operand's buffer was last filled from. A broadcast one often stays the same.
  struct Gathered {
    const std::byte* from;
    const std::byte* to;
  };
  std::array<Gathered, Schedule::kMaxOperands> gathered_;
  std::array<Index, kMaxRank> last_extent_{};
};

}  // namespace graft::native
