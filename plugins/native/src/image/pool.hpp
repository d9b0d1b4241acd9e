#pragma once

#include <graft/capabilities/pool.hpp>
#include <optional>

#include "elementwise/map.hpp"

namespace graft::native {

/// Max pooling or its gradient. The outputs fall into regions whose windows lose the same taps to
/// the padding, and each region is a plain loop nest with one list of taps.
class Pooling {
 public:
  /// Operands are x and y, or x, dy and dx.
  Pooling(const MaxPool::Params& params, const std::vector<Operand>& operands,
          const Machine& machine);

  std::size_t workspace_bytes() const;
  void run(const plugin::Call& call) const;

 private:
  static constexpr std::size_t kMaxAxes = 2 + GRAFT_MAX_SPATIAL_RANK;

  /// Positions along one axis, and the taps of theirs that lie within x.
  struct Segment {
    Range positions, taps;
  };

  /// Any axis of y. The batch and the channels have a window of one tap.
  struct Dimension {
    Index positions, taps = 1, stride = 1, dilation = 1, padding = 0, input;
    Offsets strides;  ///< In x, y and dx.
    std::vector<Segment> segments{};

    void find_segments();
    bool overlaps() const { return positions > 1 && (taps - 1) * dilation >= stride; }
    bool covers_input_once() const;
  };
  using Region = std::array<Segment, kMaxAxes>;

  /// Where vectors lie along the windows, the forward pass may take two turns on a block of lines:
  /// the maxima over the other axes go to padded lines, and are then pooled along those. That needs
  /// fewer comparisons, and leaves no regions of single windows at a line's ends.
  struct PaddedLines {
    Index count, pitch, padding;
    Index input, positions;
    PoolOffsets window;  ///< In the second turn, as are the taps.
    std::vector<PoolOffsets> taps{};
  };

  void choose_loop_order(const Operand& x);
  void choose_padded_lines(const Machine& machine);
  void choose_tasks(Index taps, const Machine& machine);
  void visit_regions(const plugin::Call& call, Range share, std::byte* slot) const;
  void pool_region(const plugin::Call& call, const Region& region, std::byte* slot) const;
  void pool_in_two_turns(const PoolLines& job, const PoolOperands& operands,
                         std::byte* lines) const;
  Index list_taps(const Region& region, PoolOffsets* taps) const;

  plugin::Host host_;
  const FloatRoutines* floats_;
  bool gradient_, accumulates_ = false, pairs_ = false;
  std::vector<Dimension> dimensions_;
  std::vector<std::size_t> order_;  ///< Of the loops, outermost first. Vectors lie along the last.
  std::optional<MapKernel> zero_;
  std::optional<PaddedLines> padded_;
  std::size_t shared_axis_ = 0;
  Index region_count_ = 1, task_count_ = 1;
  /// A slot holds a list of taps, and then the padded lines.
  Index taps_bytes_, slot_bytes_;
};

template <class C>
class PoolKernel : public plugin::Implements<C>, public Pooling {
 public:
  static plugin::Support supports(const Problem<C>& problem) {
    return support_for(problem.x.dtype).preferring(C::roles.size() - 1, problem.x.axis_order());
  }
  PoolKernel(const Problem<C>& problem, const Machine& machine)
      : Pooling(problem.params, problem.operands, machine) {}

  void run(const plugin::Call& call) const { Pooling::run(call); }
};

}  // namespace graft::native
