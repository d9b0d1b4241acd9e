#pragma once

#include <graft/capabilities/indexing.hpp>

#include "simd/stream_routines.hpp"
#include "streams/restaging.hpp"

namespace graft::native {

/// The loops of a Gather or a Scatter over its indices, and how tasks share them.
class Picking {
 public:
  struct Operands {
    Layout table, indices, picked;
    std::size_t axis;
  };

  /// In a scatter, no two tasks touch one element of the table.
  Picking(const Operands& operands, bool scatters, const Machine& machine);
  void run(std::byte* table, const std::byte* indices, std::byte* picked) const;

 private:
  Index line_count() const { return volume(nest_) / nest_.back().extent; }
  void choose_tasks(bool scatters, const Machine& machine);
  void run_task(Index task, std::byte* table, const std::byte* indices, std::byte* picked) const;

  plugin::Host host_;
  PickRoutine routine_;
  Offsets bytes_;
  Nest nest_;  ///< At least two loops, with strides in the table, the indices and the picked.
  Index rows_, row_stride_;
  /// Tasks share all loops but the innermost, or else one loop, or else the rows of the table.
  bool shares_lines_ = false;
  std::optional<std::size_t> shared_;
  Index task_count_ = 1;
};

class GatherKernel : public plugin::Implements<Gather> {
 public:
  /// With y lying like x, as with channels last, what shares an index moves as one run.
  static Support supports(const Problem& problem) {
    const Axes order = problem.x.axis_order();
    return problem.x.is_dense(order) && !problem.x.contiguous() ? accept().preferring(2, order)
                                                                : accept();
  }

  GatherKernel(const Problem& problem, const Machine& machine);
  void run(const Call& call) const {
    picking_.run(call.data<std::byte>(0), call.data<std::byte>(1), call.data<std::byte>(2));
  }

 private:
  Picking picking_;
};

/// Each element of y gets its updates in the order of the axis, on any number of threads.
class ScatterKernel : public plugin::Implements<Scatter> {
 public:
  ScatterKernel(const Problem& problem, const Machine& machine);

  std::size_t workspace_bytes() const {
    return restaging_.workspace_bytes(zero_ ? zero_->workspace_bytes() : 0);
  }
  void run(const Call& call) const;

 private:
  ScatterKernel(const Problem& problem, const Layout& sums, const Machine& machine);

  Restaging restaging_;
  std::optional<MapKernel> zero_;
  Picking picking_;
};

}  // namespace graft::native
