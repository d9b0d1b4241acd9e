#include "image/winograd.hpp"

namespace graft::native {
namespace {

constexpr Index kTaps = 9;
constexpr Index kMostPoints = 36;
/// So many channels of a panel's taps stay in the first cache from packing to transforming.
constexpr Index kChannelsAtOnce = 8;

double real(Index count) { return static_cast<double>(count); }

bool is_three_by_three(const ConvolutionGeometry& geometry) {
  const Window& window = geometry.params.window;
  const auto is_plain = [&](std::size_t i) {
    return geometry.w.shape[kSpatial + i] == 3 && window.stride[i] == 1 && window.dilation[i] == 1;
  };
  return geometry.x.rank() == 4 && geometry.params.groups == 1 && is_plain(0) && is_plain(1);
}

/// The cycles to multiply each vector of weights by `rows` elements. In a network, weights come
/// from main memory, while the multiplications go on.
double product_cycles(double vectors, double rows, const FloatRoutines& floats) {
  const double kBytesPerCycle = 4;
  return vectors * std::max(rows / 2, real(floats.lanes * floats.bytes) / kBytesPerCycle);
}

}  // namespace

Winograd::Forward Winograd::Forward::of(const ConvolutionGeometry& geometry) {
  const Index* const padding = geometry.params.window.pad_before;
  const Strides& w = geometry.w.strides;
  if (geometry.pass == Pass::forward)
    return {geometry.x, geometry.y, {padding[0], padding[1]}, w, 0};
  return {geometry.y,
          geometry.x,
          {2 - padding[0], 2 - padding[1]},
          {w[1], w[0], -w[2], -w[3]},
          2 * (w[2] + w[3])};
}

const WinogradRoutines* Winograd::choose(const ConvolutionGeometry& geometry,
                                         const Machine& machine) {
  // For each point of a vector, mostly spent on moving it to or from the second cache.
  constexpr double kImageCycles = 3;
  constexpr double kWeightCycles = 6;
  // The direct method is more exact, and needs no other layout.
  constexpr double kClearGain = 0.85;
  if (geometry.pass == Pass::filter_gradient || !is_three_by_three(geometry)) return nullptr;
  if (std::min(geometry.w.shape[0], geometry.w.shape[1]) < kMaxLanes) return nullptr;
  if (int k = -1; k >= 0)
    return k ? &machine.images(geometry.x.dtype).winograd[k / 2 - 2] : nullptr;

  const FloatRoutines& floats = machine.floats(geometry.x.dtype);
  const Forward forward = Forward::of(geometry);
  const Shape& shape = forward.result.shape;
  const Index channels = forward.source.shape[1];
  const Index vectors = divide_up(shape[1], floats.lanes);
  const double pixels = real(element_count(shape) / shape[1]);
  double least = kClearGain * product_cycles(real(kTaps * channels * vectors), pixels, floats);
  const WinogradRoutines* best = nullptr;
  for (const WinogradRoutines& transforms : machine.images(geometry.x.dtype).winograd) {
    const Index points = transforms.side * transforms.side;
    const Index step = transforms.side - 2;
    const double patches = real(shape[0] * divide_up(shape[2], step) * divide_up(shape[3], step));
    const double weights = real(points * channels * vectors);
    const double cycles =
        product_cycles(weights, patches, floats) +
        kImageCycles * patches * real(points * (divide_up(channels, floats.lanes) + vectors)) +
        (geometry.has_constant_weights() ? 0 : kWeightCycles * weights);
    if (cycles >= least) continue;
    least = cycles;
    best = &transforms;
  }
  return best;
}

Winograd::Winograd(const ConvolutionGeometry& geometry, const WinogradRoutines& transforms,
                   const Machine& machine, const OptionalEpilogue& epilogue)
    : InterleavedConvolution(geometry, geometry.w, machine, epilogue),
      machine_(machine),
      floats_(machine.floats(geometry.x.dtype)),
      transforms_(transforms),
      forward_(Forward::of(staged())),
      channels_(forward_.source.shape[1]),
      filters_(forward_.result.shape[1]),
      points_(transforms.side * transforms.side),
      patches_down_(divide_up(forward_.result.shape[2], transforms.side - 2)),
      patches_across_(divide_up(forward_.result.shape[3], transforms.side - 2)),
      patch_count_(forward_.result.shape[0] * patches_down_ * patches_across_),
      patch_stride_(round_up(std::max(channels_, filters_), kMaxLanes)),
      zeros_(channels_ * floats_.bytes) {
  fit_tiles();
  share_out();
  // An odd number of cache lines spreads a patch's points over the cache's sets.
  const Index point_bytes = divide_up(patch_count_, block_count_) * patch_stride_ * floats_.bytes;
  point_stride_ = (divide_up(point_bytes, kCacheLine) | 1) * kCacheLine / floats_.bytes;
  slot_bytes_ = (points_ + 1) * point_stride_ * floats_.bytes;
}

void Winograd::fit_tiles() {
  // A lower tile would load more than it multiplies.
  constexpr Index kLeastRows = 6;
  const Index vectors = divide_up(filters_, floats_.lanes);
  tile_columns_ = kMaxTileColumns;
  while (!floats_.tile(Form::outer, kLeastRows, tile_columns_)) {
    --tile_columns_;
  }
  tile_columns_ = even_size(vectors, tile_columns_);
  tile_rows_ = kMaxTileRows;
  while (!floats_.tile(Form::outer, tile_rows_, tile_columns_)) {
    --tile_rows_;
  }
  panel_width_ = tile_columns_ * floats_.lanes;
  panel_count_ = divide_up(vectors, tile_columns_);
  // The spare line is for the same end as a slot's odd count.
  point_weights_ = panel_count_ * channels_ * panel_width_ + kCacheLine / floats_.bytes;

  for (Index channel = 0; channel < channels_; ++channel) {
    steps_.push_back({channel, channel * panel_width_});
  }
  for (Index row = 0; row < tile_rows_; ++row) {
    rows_.push_back({row * patch_stride_, 0, row * patch_stride_, 0, 1});
  }
  for (Index first = 0; first < panel_width_; first += floats_.lanes) {
    columns_.push_back({0, first, first, 0, static_cast<std::int32_t>(floats_.lanes)});
  }
}

void Winograd::share_out() {
  // Each block reads all its weights, and needs this many patches to hide that. It takes more if
  // they are too large for the last cache to hold near.
  const Index least = weight_bytes() > 4 * machine_.l2_bytes ? 72 : 24;
  const Index fitting = machine_.l2_bytes / 4 / (points_ * patch_stride_ * floats_.bytes);
  block_count_ = divide_up(patch_count_, std::max(fitting, least) * 5 / 4);

  // Threads that share a block each transform its patches, which spares them a wait for each other.
  const double cycles = real(patch_count_) * real(points_ * point_weights_ / floats_.lanes) / 2;
  const Index threads =
      std::min(machine_.task_count(cycles), static_cast<Index>(machine_.host.thread_count()));
  const Index whole_panels = std::max<Index>(filters_ / panel_width_, 1);
  filter_parts_ = std::min<Index>(divide_up(threads, block_count_), whole_panels);
  block_count_ = std::min(round_up(block_count_, divide_up(threads, filter_parts_)), patch_count_);
}

std::vector<plugin::Packing> Winograd::packings() const {
  if (!has_constant_weights()) return {};
  const Dims format{points_, panel_width_, staged().pass == Pass::forward ? 0 : 1};
  return {{kB, "winograd" + to_string(format), static_cast<std::size_t>(weight_bytes())}};
}

void Winograd::pack(graft_buffer source, graft_buffer packed) const {
  transform_weights(plugin::address_of<std::byte>(packed), plugin::address_of<std::byte>(source));
}

Index Winograd::scratch_bytes() const {
  const auto threads = static_cast<Index>(machine_.host.thread_count());
  return slot_bytes_ * threads + (has_constant_weights() ? 0 : weight_bytes());
}

void Winograd::compute(const Restaging::Addresses& operands, const Ending& ending,
                       std::byte* scratch) const {
  const std::byte* weights = operands[kB];
  if (!has_constant_weights()) {
    std::byte* const transformed = scratch + slot_bytes_ * machine_.host.thread_count();
    transform_weights(transformed, weights);
    weights = transformed;
  }
  machine_.host.parallel_for(block_count_ * filter_parts_, [&](Index task, std::size_t slot) {
    std::byte* const own = scratch + slot * slot_bytes_;
    const Range patches = Range{0, patch_count_}.part(task % block_count_, block_count_);
    // A ragged panel goes with a whole one, into which its last vector may step back.
    const Index part = task / block_count_;
    Range panels = Range{0, filters_ / panel_width_}.part(part, filter_parts_);
    if (part + 1 == filter_parts_) panels.last = panel_count_;
    transform_patches(patches, operands[kA], own);
    multiply(patches.size(), panels, weights, own);
    store_results(patches, panels, operands[kC], ending, own);
  });
}

void Winograd::transform_weights(std::byte* target, const std::byte* w) const {
  const Index groups = divide_up(channels_, kChannelsAtOnce);
  const Index tasks = machine_.task_count(real(points_ * point_weights_ / floats_.lanes));
  machine_.host.parallel_for(tasks, [&](Index task, std::size_t /*slot*/) {
    const Range share = Range{0, panel_count_ * groups}.part(task, tasks);
    for (Index i = share.first; i < share.last; ++i) {
      const Range channels =
          Range{0, channels_}.piece(i % groups * kChannelsAtOnce, kChannelsAtOnce);
      transform_panel(i / groups, channels, target, w);
    }
  });
}

void Winograd::transform_panel(Index panel, Range channels, std::byte* target,
                               const std::byte* w) const {
  constexpr Index kMostWidth = kMaxTileColumns * kMaxLanes;
  const Strides& strides = forward_.weight_strides;
  std::array<Index, kMostWidth> lanes;
  for (Index i = 0; i < panel_width_; ++i) {
    lanes[i] = std::min(panel * panel_width_ + i, filters_ - 1) * strides[0];
  }
  std::array<Index, kMaxTileColumns> used;
  used.fill(floats_.lanes);
  std::array<Index, kChannelsAtOnce * kTaps> steps;
  for (Index i = 0; i < channels.size() * kTaps; ++i) {
    steps[i] = forward_.first_weight + (channels.first + i / kTaps) * strides[1] +
               i % kTaps / 3 * strides[2] + i % 3 * strides[3];
  }
  alignas(kCacheLine) std::array<std::byte, kChannelsAtOnce * kTaps * kMostWidth * sizeof(float)>
      taps;
  floats_.pack({lanes.data(), used.data(), tile_columns_, steps.data(), channels.size() * kTaps,
                tile_columns_, 0},
               taps.data(), w);
  const Index offset = (panel * channels_ + channels.first) * panel_width_;
  transforms_.filters(target + offset * floats_.bytes, point_weights_, taps.data(), channels.size(),
                      panel_width_);
}

/// Lists the addresses of a patch's pixels in the source, or of its results, row by row.
void Winograd::list_pixels(Index patch, bool of_source, std::byte* image, void** pixels) const {
  void* const outside = of_source ? const_cast<std::byte*>(zeros_.data()) : nullptr;
  const Layout& layout = of_source ? forward_.source : forward_.result;
  const Index step = transforms_.side - 2;
  const Index side = of_source ? transforms_.side : step;
  const Index line = patch / patches_across_;
  const Index top = line % patches_down_ * step - (of_source ? forward_.padding[0] : 0);
  const Index left = patch % patches_across_ * step - (of_source ? forward_.padding[1] : 0);
  const Index pitch = layout.strides[3] * floats_.bytes;
  const Index width = layout.shape[3];
  for (Index row = top; row < top + side; ++row) {
    const Index start =
        (line / patches_down_ * layout.strides[0] + row * layout.strides[2]) * floats_.bytes;
    const Index end = row >= 0 && row < layout.shape[2] ? width : 0;
    for (Index column = left; column < left + side; ++column) {
      const bool inside = static_cast<std::uint64_t>(column) < static_cast<std::uint64_t>(end);
      *pixels++ = inside ? image + start + column * pitch : outside;
    }
  }
}

void Winograd::transform_patches(Range patches, std::byte* source, std::byte* slot) const {
  std::array<void*, kMostPoints> pixels;
  std::byte* points = slot + point_stride_ * floats_.bytes;
  for (Index patch = patches.first; patch < patches.last; ++patch) {
    list_pixels(patch, true, source, pixels.data());
    transforms_.patch(points, point_stride_, pixels.data(), channels_);
    points += patch_stride_ * floats_.bytes;
  }
}

/// Each point's products take the place of the point before it, which is still in the cache.
void Winograd::multiply(Index patches, Range panels, const std::byte* weights,
                        std::byte* slot) const {
  const Index bytes = floats_.bytes;
  const Index strips = divide_up(patches, tile_rows_);
  const Index height = divide_up(patches, strips);
  const Index tall_strips = patches - strips * (height - 1);
  const auto weights_of = [&](Index point, Index panel) {
    return weights + (point * point_weights_ + panel * channels_ * panel_width_) * bytes;
  };
  Strip strip{};
  strip.rows = rows_.data();
  strip.columns = columns_.data();
  strip.tile_count = 1;
  strip.steps = steps_.data();
  strip.step_count = channels_;
  strip.alpha = 1;
  strip.pace = 1 ? std::min(divide_up(panel_width_ * bytes, strips), kCacheLine) : 0;
  for (Index point = 0; point < points_; ++point) {
    for (Index panel = panels.first; panel < panels.last; ++panel) {
      const Index columns =
          divide_up(std::min(filters_ - panel * panel_width_, panel_width_), floats_.lanes);
      strip.b = weights_of(point, panel);
      strip.ahead = panel + 1 < panels.last ? weights_of(point, panel + 1)
                                            : weights_of((point + 1) % points_, panels.first);
      std::byte* sums = slot + point * point_stride_ * bytes;
      for (Index i = 0; i < strips; ++i) {
        const Index rows = i < tall_strips ? height : height - 1;
        strip.a = sums + point_stride_ * bytes;
        strip.c = sums + panel * panel_width_ * bytes;
        floats_.tile(Form::outer, rows, columns)(strip);
        strip.ahead += strip.pace * channels_;
        sums += rows * patch_stride_ * bytes;
      }
    }
  }
}

void Winograd::store_results(Range patches, Range panels, std::byte* result, const Ending& ending,
                             const std::byte* slot) const {
  const Range filters =
      Range{0, filters_}.piece(panels.first * panel_width_, panels.size() * panel_width_);
  std::array<void*, kMostPoints> pixels;
  for (Index patch = patches.first; patch < patches.last; ++patch) {
    list_pixels(patch, false, result, pixels.data());
    transforms_.results(pixels.data(), slot, point_stride_, filters.first, filters.last, ending);
    slot += patch_stride_ * floats_.bytes;
  }
}

}  // namespace graft::native
