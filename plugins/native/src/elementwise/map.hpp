#pragma once

#include <graft/capabilities/map.hpp>

#include "elementwise/schedule.hpp"
#include "loops/workspace.hpp"

namespace graft::native {

/// Interprets a Map program a cache-sized box at a time. Other kernels use it to move data.
class MapKernel : public plugin::Implements<Map> {
 public:
  static Support supports(const Problem& problem) { return support_for(problem.params); }
  MapKernel(const Problem& problem, const Machine& machine);

  /// Boxes follow the memory order of stream `leader`, and hold at most this many elements.
  struct Boxes {
    std::size_t leader;
    Index elements;
    std::size_t axes = kMaxRank;  ///< How many of the inner axes a box may span.
  };
  /// Takes the shape and the strides from `expression`, and not from `operands`.
  MapKernel(const Expression& expression, std::span<const Operand> operands, Boxes boxes,
            const Machine& machine);

  static MapKernel copy(const Layout& from, const Layout& to, const Machine& machine);
  static MapKernel zero(const Layout& target, const Machine& machine);

  std::size_t workspace_bytes() const;
  void run(const Call& call) const;

  // For a kernel that evaluates the boxes itself.
  const Tiling& tiling() const { return tiling_; }
  const Schedule& schedule() const { return schedule_; }
  Index task_count() const { return task_count_; }

 private:
  MapKernel(const Expression& expression, const Problem& problem, const Machine& machine);

  plugin::Host host_;
  Tiling tiling_;
  Schedule schedule_;
  Index box_count_, task_count_;
};

/// Runs one kernel as a part of another.
template <class Kernel, class... Addresses>
void run_on(const Kernel& kernel, void* workspace, Addresses*... operands) {
  const std::array buffers{buffer_at(operands)...};
  kernel.run(plugin::Call{buffers.data(), buffer_at(workspace)});
}

}  // namespace graft::native
