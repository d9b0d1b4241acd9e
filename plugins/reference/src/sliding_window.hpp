#pragma once

#include <algorithm>
#include <graft/capabilities/window.hpp>

namespace graft::reference {

/// A window that slides over one plane, which is one channel of one image. Fewer than three spatial
/// axes count as three, of which the first have extent 1.
class SlidingWindow {
 public:
  /// x and y are the whole input's and output's shapes; `taps` has the spatial axes only.
  SlidingWindow(const Window& window, const Shape& x, const Shape& taps, const Shape& y) {
    for (std::size_t i = 0; i < taps.size(); ++i) {
      axes_[axes_.size() - taps.size() + i] = {
          x[2 + i], taps[i], y[2 + i], window.stride[i], window.dilation[i], window.pad_before[i]};
    }
  }

  std::int64_t inputs() const { return axes_[0].inputs * axes_[1].inputs * axes_[2].inputs; }
  std::int64_t taps() const { return axes_[0].taps * axes_[1].taps * axes_[2].taps; }
  std::int64_t outputs() const { return axes_[0].outputs * axes_[1].outputs * axes_[2].outputs; }

  /// Calls `function(input, tap)`, in row-major order, for each tap of this output that does not
  /// fall on padding. All three are row-major positions in their plane.
  template <class Function>
  void for_each_tap(std::int64_t output, const Function& function) const {
    const auto& [depth, height, width] = axes_;
    const Reach planes = depth.reach(output / width.outputs / height.outputs);
    const Reach rows = height.reach(output / width.outputs % height.outputs);
    const Reach columns = width.reach(output % width.outputs);
    for (std::int64_t i = planes.first_tap; i < planes.end_tap; ++i) {
      const std::int64_t plane = planes.origin + i * depth.dilation;
      for (std::int64_t j = rows.first_tap; j < rows.end_tap; ++j) {
        const std::int64_t row = plane * height.inputs + rows.origin + j * height.dilation;
        for (std::int64_t k = columns.first_tap; k < columns.end_tap; ++k) {
          function(row * width.inputs + columns.origin + k * width.dilation,
                   (i * height.taps + j) * width.taps + k);
        }
      }
    }
  }

 private:
  /// Where tap 0 falls along an axis, and which taps fall on the input.
  struct Reach {
    std::int64_t origin, first_tap, end_tap;
  };

  struct Axis {
    std::int64_t inputs = 1, taps = 1, outputs = 1, stride = 1, dilation = 1, pad_before = 0;

    Reach reach(std::int64_t output) const {
      const std::int64_t origin = output * stride - pad_before;
      const auto taps_before = [&](std::int64_t input) {
        return std::clamp<std::int64_t>((input - origin + dilation - 1) / dilation, 0, taps);
      };
      return {origin, taps_before(0), taps_before(inputs)};
    }
  };

  std::array<Axis, GRAFT_MAX_SPATIAL_RANK> axes_{};
};

}  // namespace graft::reference
