// Resize works one axis at a time, as a weighted sum of taps. GridSample gathers each corner.
#include <algorithm>
#include <cmath>
#include <graft/io.hpp>
#include <limits>

#include "operators/table.hpp"

namespace graft::onnx::detail {
namespace {

// Before this opset, ONNX aligned the last corner with the exact size, and with the rounded one.
constexpr std::int64_t kCornersSettled = 18;

/// The weight of a tap at this distance, for linear interpolation or else for cubic.
Array tap_weight(bool cubic, const Array& distance, double a) {
  const Array d = abs(distance);
  if (!cubic) return maximum(1 - d, 0);
  return where(d <= 1, ((a + 2) * d - (a + 3)) * d * d + 1,
               where(d >= 2, 0, (((d - 5) * d + 8) * d - 4) * a));
}

/// How one axis is resized.
struct Stretch {
  std::int64_t axis = 0;
  std::int64_t from = 0;
  std::int64_t to = 0;
  double scale = 1;
  double crop_start = 0;
  double crop_end = 1;
};

std::string transformation_of(const Node& node) {
  return node.text("coordinate_transformation_mode",
                   node.opset() < 11 ? "asymmetric" : "half_pixel");
}

/// Where in the input each output position lies. In float64 it would not run on every device, and
/// it is one number for each position, so the host computes it.
std::vector<double> source_positions(const Node& node, const Stretch& stretch) {
  constexpr std::int64_t kLongest = 1 << 22;
  expect(stretch.to <= kLongest, "it resizes an axis to over 2^22 elements");
  const std::string mode = transformation_of(node);
  const auto last = static_cast<double>(stretch.from - 1);
  const double exact = stretch.scale * static_cast<double>(stretch.from);
  const auto steps = static_cast<double>(stretch.to - 1);
  if (mode == "align_corners" && node.opset() < kCornersSettled &&
      std::abs(exact - 1 - steps) > 1e-6 * exact) {
    throw UnsupportedError(
        "Resize with align_corners and a scale that gives no whole size is ambiguous before opset "
        "18; export it at a newer opset, or with sizes");
  }
  std::vector<double> positions;
  for (std::int64_t i = 0; i < stretch.to; ++i) {
    const auto x = static_cast<double>(i);
    double position = (x + 0.5) / stretch.scale - 0.5;
    if (mode == "asymmetric") position = x / stretch.scale;
    if (mode == "align_corners") position = steps == 0 ? 0 : x * last / steps;
    if (mode == "tf_half_pixel_for_nn") position += 0.5;
    if (mode == "pytorch_half_pixel" && stretch.to == 1) position = 0;
    if (mode == "half_pixel_symmetric")
      position += (last + 1) / 2 * (1 - static_cast<double>(stretch.to) / exact);
    if (mode == "tf_crop_and_resize") {
      position =
          last * std::lerp(stretch.crop_start, stretch.crop_end, steps == 0 ? 0.5 : x / steps);
    }
    positions.push_back(position);
  }
  return positions;
}

Array nearest(const Node& node, const Array& x, const Stretch& stretch,
              std::span<const double> positions) {
  const char* oldest = stretch.scale < 1 ? "ceil" : "floor";
  const std::string mode =
      node.text("nearest_mode", node.opset() < 11 ? oldest : "round_prefer_floor");
  Integers indices;
  for (const double exact : positions) {
    // A scale has only float32's precision, and 4 / 0.8 must still be 5.
    const double position = std::abs(exact) < 0x1p22 ? static_cast<float>(exact) : exact;
    double index = mode == "floor" ? std::floor(position) : std::ceil(position);
    if (mode == "round_prefer_floor") index = std::ceil(position - 0.5);
    if (mode == "round_prefer_ceil") index = std::floor(position + 0.5);
    indices.push_back(static_cast<std::int64_t>(std::fmin(std::fmax(index, 0), stretch.from - 1)));
  }
  return take(x, array_of(indices), stretch.axis);
}

/// `indices` and `weights` have a row for each tap.
Array weighted_sum(const Array& x, std::int64_t axis, const Array& indices, const Array& weights) {
  // A few taps are one Map's inputs, which is quicker than a Reduce and keeps x's axis order.
  constexpr std::int64_t kFewTaps = 4;
  const Shape aligned = joined(weights.shape(), Dims::filled(x.rank() - 1 - axis, 1));
  if (aligned[0] > kFewTaps) return sum(take(x, indices, axis) * reshape(weights, aligned), axis);
  const std::int64_t length = aligned[1];
  // An output's taps stay together, and so with one thread. Along the last axis, each tap's run
  // does.
  const bool in_runs = axis + 1 == std::ssize(x.shape());
  const Array taps =
      take(x, reshape(in_runs ? indices : transpose(indices), {indices.size()}), axis);
  Array total;
  for (std::int64_t tap = 0; tap < aligned[0]; ++tap) {
    const Array weight = squeeze(slice(reshape(weights, aligned), 0, {tap, tap + 1}), 0);
    const Range places =
        in_runs ? Range{tap * length, (tap + 1) * length} : Range{tap, indices.size(), aligned[0]};
    const Array term = slice(taps, axis, places) * weight;
    total = tap == 0 ? term : total + term;
  }
  return total;
}

Array interpolated(const Node& node, const Array& x, const Stretch& stretch,
                   std::span<const double> positions) {
  const bool cubic = node.text("mode") == "cubic";
  // Against aliasing, the filter widens as the image shrinks.
  const double narrowing = node.flag("antialias") ? std::min(stretch.scale, 1.0) : 1;
  const double radius = std::ceil((cubic ? 2 : 1) / narrowing);
  expect(radius <= 1 << 22, "its filter has over 2^23 taps");
  const auto reach = static_cast<std::int64_t>(radius);

  Integers floors;
  std::vector<double> fractions;
  for (const double position : positions) {
    const double bounded = std::fmin(std::fmax(position, -1), stretch.from);
    floors.push_back(static_cast<std::int64_t>(std::floor(bounded)));
    fractions.push_back(bounded - std::floor(bounded));
  }
  const Array offsets = expand_dims(arange(2 * reach) - (reach - 1), 1);
  const Array indices = offsets + array_of(floors);
  const Array fraction(io::convert(Tensor::from<double>({stretch.to}, fractions), x.dtype()));
  Array weights = tap_weight(cubic, (cast(offsets, x.dtype()) - fraction) * narrowing,
                             node.real("cubic_coeff_a", -0.75));
  if (node.flag("exclude_outside"))
    weights = where((indices >= 0) & (indices < stretch.from), weights, 0);
  weights = weights / sum(weights, 0, true);

  return weighted_sum(x, stretch.axis, clip(indices, 0, stretch.from - 1), weights);
}

/// The scales are an attribute of the first Upsample, then input 1, and from opset 11 input 2.
std::vector<double> scales_of(const Node& node) {
  const std::size_t input = node.opset() < 11 ? 1 : 2;
  return node.has(input) ? node.known_reals(input) : node.attribute("scales").reals;
}

/// Where each axis starts and then where each ends, as shares of its length.
std::vector<double> crop_of(const Node& node, std::size_t axes) {
  std::vector<double> crop(axes, 0);
  crop.resize(2 * axes, 1);
  if (transformation_of(node) == "tf_crop_and_resize") crop = node.known_reals(1);
  expect(crop.size() == 2 * axes, "roi needs two numbers for each axis");
  return crop;
}

std::vector<Stretch> stretches_of(const Node& node) {
  const Array& x = node[0];
  const Axes axes =
      node.has_attribute("axes") ? Axes(node.attribute("axes").integers) : Dims::iota(x.rank());
  std::vector<double> scales = scales_of(node);
  const Integers sizes = node.has(3) ? node.known_integers(3) : Integers{};
  expect(scales.size() + sizes.size() == axes.size() && (scales.empty() || sizes.empty()),
         "it needs either a scale or a size for each axis");
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    scales.push_back(static_cast<double>(sizes[i]) / static_cast<double>(x.extent(axes[i])));
  }
  const std::string policy = node.text("keep_aspect_ratio_policy", "stretch");
  const bool keeps_aspect = !sizes.empty() && policy != "stretch";
  if (keeps_aspect) {
    scales.assign(scales.size(),
                  policy == "not_larger" ? std::ranges::min(scales) : std::ranges::max(scales));
  }
  const std::vector<double> crop = crop_of(node, axes.size());

  std::vector<Stretch> stretches;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::int64_t from = x.extent(axes[i]);
    const double exact = scales[i] * static_cast<double>(from);
    if (from == 0 && (sizes.empty() || sizes[i] == 0)) continue;
    expect(scales[i] > 0 && exact <= 0x1p32, "its scales and sizes must be positive, and moderate");
    // A product in float32 makes 10 times 0.7 the 7 that was meant.
    const double rounded = keeps_aspect ? exact + 0.5 : static_cast<float>(exact);
    stretches.push_back(
        {static_cast<std::int64_t>(resolve_axis(axes[i], x.rank())), from,
         sizes.empty() || keeps_aspect ? static_cast<std::int64_t>(rounded) : sizes[i], scales[i],
         crop[i], crop[axes.size() + i]});
  }
  return stretches;
}

Array resize(const Node& node) {
  const bool blends = node.text("mode", "nearest") != "nearest";
  const bool rounds = blends && !is_float(node[0].dtype());
  Array y = rounds ? cast(node[0], DType::f32) : node[0];
  std::vector<Stretch> stretches = stretches_of(node);
  // Taps along an inner axis cost most, so they are taken while the array is smallest.
  std::ranges::sort(stretches, {}, [](const Stretch& stretch) {
    return stretch.to < stretch.from ? std::pair(0, stretch.axis) : std::pair(1, -stretch.axis);
  });
  Array outside;
  for (const Stretch& stretch : stretches) {
    if (stretch.scale == 1 && stretch.crop_start == 0 && stretch.crop_end == 1) continue;
    node.tracer.spend(stretch.to / 1024);
    const std::vector<double> positions = source_positions(node, stretch);
    y = blends ? interpolated(node, y, stretch, positions) : nearest(node, y, stretch, positions);
    if (transformation_of(node) != "tf_crop_and_resize") continue;
    Integers beyond;
    for (const double position : positions) {
      beyond.push_back(position < 0 || position > static_cast<double>(stretch.from - 1) ? 1 : 0);
    }
    const Array marks = along(array_of(beyond), stretch.axis, y.rank()) != 0;
    outside = outside.has_value() ? outside | marks : marks;
  }
  if (outside.has_value()) y = where(outside, node.real("extrapolation_value", 0), y);
  return rounds ? cast(round(y), node[0].dtype()) : y;
}

/// One of the pixels along an axis that make up each sample of a grid.
struct Corner {
  /// In its plane. One that lies outside is past the end, where a gather reads zero.
  Array offset;
  Array weight;  ///< None for the nearest pixel.
};

std::vector<Corner> corners_of(const Node& node, const Array& coordinate, std::int64_t axis) {
  const std::string mode = node.text("mode", "linear");
  const std::string padding = node.text("padding_mode", "zeros");
  const bool cubic = mode.ends_with("cubic");
  const std::int64_t extent = node[0].extent(axis);
  const std::int64_t plane = size_between(node[0], 2);
  const double margin = node.flag("align_corners") ? 0 : 0.5;
  const double span = static_cast<double>(extent - 1) + 2 * margin;
  const int reach = cubic ? 2 : 1;
  const auto padded = [&](Array at) {
    if (padding == "reflection" && span > 0)
      at = span - abs(remainder(at + margin, 2 * span) - span) - margin;
    return clip(at, 0, extent - 1);
  };
  // Each of three axes may add a whole plane.
  const DType dtype =
      plane <= std::numeric_limits<std::int32_t>::max() / 3 ? DType::i32 : DType::i64;
  const auto offset_of = [&](const Array& tap) {
    const Array at = padded(tap);
    const Array offset = cast(at, dtype) * size_between(node[0], axis + 1);
    return padding == "zeros" ? where(at == tap, offset, plane) : offset;
  };

  Array centre = (coordinate + 1) * (span / 2) - margin;
  if (padding == "zeros") {
    // Further out all taps miss, and an infinity would make their weights NaN.
    centre = clip(centre, -reach - 1, extent + reach);
  } else if (!cubic) {
    centre = padded(centre);
  }
  if (mode == "nearest") return {{offset_of(round(centre)), {}}};
  const Array first = floor(centre);
  const Array fraction = centre - first;
  if (!cubic) return {{offset_of(first), 1 - fraction}, {offset_of(first + 1), fraction}};
  std::vector<Corner> corners;
  for (int step = 1 - reach; step <= reach; ++step) {
    corners.push_back({offset_of(first + step), tap_weight(cubic, fraction - step, -0.75)});
  }
  return corners;
}

/// Each of the first with each of the second.
std::vector<Corner> crossed(const std::vector<Corner>& first, const std::vector<Corner>& second) {
  std::vector<Corner> corners;
  for (const Corner& a : first) {
    for (const Corner& b : second) {
      corners.push_back(
          {a.offset + b.offset, a.weight.has_value() ? a.weight * b.weight : Array()});
    }
  }
  return corners;
}

Array sample_grid(const Node& node) {
  const Array& x = node[0];
  const Array& grid = node[1];
  const std::int64_t rank = grid.extent(-1);
  expect(rank >= 1 && rank <= 3 && std::ssize(x.shape()) == rank + 2 && grid.rank() == x.rank(),
         "the grid needs a coordinate for each of 1 to 3 spatial axes");
  const Array points =
      reshape(cast(grid, x.dtype()), {x.extent(0), 1, size_between(grid, 1, rank + 1), rank});
  std::vector<Corner> corners;
  for (std::int64_t axis = 0; axis < rank; ++axis) {
    // The grid lists the innermost axis first.
    const Array coordinate = squeeze(slice(points, 3, {rank - 1 - axis, rank - axis}), 3);
    const std::vector<Corner> along_axis = corners_of(node, coordinate, 2 + axis);
    corners = axis == 0 ? along_axis : crossed(corners, along_axis);
  }
  const Array planes = reshape(x, {x.extent(0), x.extent(1), size_between(x, 2)});
  Array total;
  for (const auto& [offset, weight] : corners) {
    Array term = take_along_axis(planes, offset, 2);
    if (weight.has_value()) term = term * weight;
    total = total.has_value() ? total + term : term;
  }
  return reshape(total, joined(x.shape().subrange(0, 2), grid.shape().subrange(1, rank + 1)));
}

constexpr Operator kOperators[] = {
    {"GridSample", 2, sample_grid,
     "align_corners mode=nearest|linear|bilinear|cubic|bicubic "
     "padding_mode=zeros|border|reflection"},
    {"Resize",
     {1, 4},
     resize,
     "antialias axes coordinate_transformation_mode=half_pixel|half_pixel_symmetric|"
     "pytorch_half_pixel|align_corners|asymmetric|tf_half_pixel_for_nn|tf_crop_and_resize "
     "cubic_coeff_a exclude_outside extrapolation_value "
     "keep_aspect_ratio_policy=stretch|not_larger|not_smaller mode=nearest|linear|cubic "
     "nearest_mode=round_prefer_floor|round_prefer_ceil|floor|ceil",
     1,
     1,
     1,
     [](const NodeRecord& node) { return node.opset < kCornersSettled; }},
    {"Upsample", {1, 2}, resize, "mode=nearest|linear scales", 1, 1},
};

}  // namespace

Family resampling() { return {"Resampling", kOperators}; }

}  // namespace graft::onnx::detail
