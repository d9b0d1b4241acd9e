#pragma once

#include "compiler/plan.hpp"

namespace graft::detail {

/// By buffer, the last step that uses it.
std::vector<std::size_t> last_uses(const Plan& plan);

/// The step's problem with one output on top of an input, or nothing if that is not safe.
std::optional<AnyProblem> in_place_problem(const Plan& plan, const Step& step, std::size_t input,
                                           std::size_t output);

/// Lets a step write over a temporary that it is the last to read, where its backend agrees.
void reuse_in_place(Plan& plan);

/// An arena for each memory space, and each temporary's place in one.
struct MemoryPlan {
  struct Space {
    Backend backend;
    std::size_t bytes = 0;
  };
  struct Slot {
    std::size_t space = 0;
    std::size_t offset = 0;
  };

  /// Of all the arenas.
  std::size_t bytes() const;

  std::vector<Space> spaces;
  std::vector<std::optional<Slot>> slots;  ///< By buffer.
};

/// Temporaries whose lives do not overlap share memory. Large ones share it only with others of
/// their size, if that takes at most 4 MB more.
MemoryPlan plan_memory(const Plan& plan);

}  // namespace graft::detail
