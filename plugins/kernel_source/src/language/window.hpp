// A window that slides over up to three axes. Its coordinates are the streams window0 to window2.
#pragma once

#include <array>
#include <graft/capabilities/window.hpp>

#include "language/writer.hpp"

namespace graft::kernel_source {

inline constexpr std::size_t kSpatialAxes = GRAFT_MAX_SPATIAL_RANK;

/// A name for each spatial axis, such as "stride0".
inline std::string on_axis(const std::string& name, std::size_t axis) {
  return name + std::to_string(axis);
}

/// One spatial axis. The defaults stand for one that the problem lacks.
struct Slide {
  std::int64_t inputs = 1, taps = 1, outputs = 1, stride = 1, dilation = 1, padding = 0;

  std::int64_t reach() const { return (taps - 1) * dilation + 1; }
};

using Slides = std::array<Slide, kSpatialAxes>;

/// `taps` starts at the first spatial axis.
inline Slides slides_of(const Window& window, const Shape& x, const std::int64_t* taps) {
  const Shape y = slid_shape(x, 1, window, Shape(std::span(taps, spatial_rank(x))));
  Slides slides;
  for (std::size_t i = 0; i < spatial_rank(x); ++i) {
    slides[i] = {
        x[2 + i], taps[i], y[2 + i], window.stride[i], window.dilation[i], window.pad_before[i]};
  }
  return slides;
}

/// A layout's stride along a spatial axis, or zero if it has no room to move there.
inline std::int64_t spatial_stride(const Layout& layout, std::size_t axis) {
  return 2 + axis < layout.rank() && layout.shape[2 + axis] > 1 ? layout.strides[2 + axis] : 0;
}

/// What moving a window by `distance` elements of an image does to its streams.
inline Steps window_steps(const std::string& stream, const Layout& image, std::size_t axis,
                          std::int64_t distance) {
  return {{stream, distance * spatial_stride(image, axis)}, {on_axis("window", axis), distance}};
}

/// The limits of a window's coordinates, beyond which lies padding.
using Bounds = std::array<std::int64_t, kSpatialAxes>;

inline Bounds bounds_of(const Layout& image) {
  Bounds bounds{1, 1, 1};
  for (std::size_t i = 2; i < image.rank(); ++i) {
    bounds[i - 2] = image.shape[i];
  }
  return bounds;
}

inline std::vector<std::string> with_window(std::vector<std::string> streams) {
  for (std::size_t i = 0; i < kSpatialAxes; ++i) {
    streams.push_back(on_axis("window", i));
  }
  return streams;
}

/// Gives a kernel `IS_INSIDE(a, b)`, for two points whose coordinates add up.
inline void write_bounds(KernelWriter& writer, const Bounds& bounds) {
  for (std::size_t i = 0; i < kSpatialAxes; ++i) {
    writer.number(on_axis("bound", i), bounds[i]);
  }
  writer.define("IS_INSIDE(a, b)", R"((is_below(a.window0 + b.window0, bound0) &
    is_below(a.window1 + b.window1, bound1) & is_below(a.window2 + b.window2, bound2)))");
}

}  // namespace graft::kernel_source
