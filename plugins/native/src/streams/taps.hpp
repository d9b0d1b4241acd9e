#pragma once

#include <graft/capabilities/pool.hpp>

#include "loops/nest.hpp"
#include "machine.hpp"
#include "simd/stream_routines.hpp"

namespace graft::native {

/// Moves elements between an image and its windows, a tap at a time: the windows for which one tap
/// falls inside the image form a box. The target is cut into blocks that stay in the first cache
/// while all taps pass over them, and each element gets its taps in row-major order.
class TapSweep {
 public:
  enum class Direction {
    unfold,  ///< Each tap of each window is copied from the image, or is zero.
    sum,     ///< Each window is the sum of its taps.
    spread,  ///< Each element of the image is the sum of the taps that fall on it.
  };

  struct Geometry {
    graft_pool_params params;
    Layout image, windows;  ///< Both [batch, channels, spatial...], with no gaps in a row.
    Index tap_stride;       ///< In `windows`, from one tap to the next in row-major order.
    bool channels_last;
  };

  TapSweep(Direction direction, const Geometry& geometry, const Machine& machine);
  void run(void* target, const void* source) const;

 private:
  static constexpr std::size_t kImage = 0, kWindows = 1;

  struct Dimension {
    Index input, positions, stride, dilation, padding;
    Range taps;  ///< Those that are worth a visit.
    Offsets strides;
    Index tap_stride;

    /// The positions, of those given, at which a tap falls on these inputs.
    Range reaching(Index tap, Range inputs, Range among) const;
  };

  /// Loops over planes, the spatial axes and the channels, and where they start.
  struct Box {
    std::array<Axis, GRAFT_MAX_SPATIAL_RANK + 2> loops;
    Offsets start{};
    std::byte* target;
    const std::byte* source;
  };

  void choose_blocks(const Geometry& geometry, const Machine& machine);
  void run_block(Box box, Index block) const;
  void visit_taps(const Box& box, std::size_t axis, Range part) const;
  void clear(const Box& box, std::size_t axis, Range part) const;
  void move(SweepRoutine routine, Box box) const;
  Index target_extent(std::size_t axis) const;

  Direction direction_;
  plugin::Host host_;
  const FloatStreams* floats_;
  Index bytes_;
  std::size_t target_;  ///< kImage or kWindows.
  bool pairs_;          ///< Whether two taps in a row spread to the even and the odd elements.
  std::vector<Dimension> dimensions_;
  Axis planes_{}, channels_{1, {}};
  Index block_planes_ = 1, block_rows_ = 1, row_blocks_ = 1, block_count_ = 1, task_count_ = 1;
};

}  // namespace graft::native
