#include "image/tapwise_gradient.hpp"

#include <cstring>
#include <numeric>

namespace graft::native {
namespace {

/// Enough that adding to the sums costs little, and few enough that their part of x stays in the
/// second cache from tap to tap.
constexpr Index kBlockPixels = 512;

/// Each panel reads x at far steps, so with few filters a lower tile is better than one more panel.
Index least_rows(Index filters, const FloatRoutines& floats) {
  const Index vectors = divide_up(filters, floats.lanes);
  return vectors == 3 || vectors == 5 ? 4 : FilterPanels::kLeastRows;
}

}  // namespace

bool TapwiseFilterGradient::suits(const ConvolutionGeometry& geometry, const Machine& machine) {
  // Fewer leave a tap's tiles too low.
  constexpr Index kLeastChannels = 12;
  // The direct method may lay its vectors along the channels, but pays about this for its copies.
  constexpr double kCopying = 0.7;
  const Shape& w = geometry.w.shape;
  if (geometry.pass != Pass::filter_gradient || w.size() != 4 || geometry.params.groups != 1) {
    return false;
  }
  const Index lanes = machine.floats(geometry.w.dtype).lanes;
  return w[2] * w[3] > 1 && w[1] >= kLeastChannels && w[0] > lanes &&
         geometry.y.shape[3] <= 4 * kBlockPixels &&
         fullness(w[0], lanes) >= kCopying * fullness(w[1], lanes);
}

TapwiseFilterGradient::TapwiseFilterGradient(const ConvolutionGeometry& geometry,
                                             const Machine& machine)
    : InterleavedConvolution(geometry, Layout::dense(geometry.w.dtype, geometry.w.shape), machine,
                             {}),
      machine_(machine),
      floats_(machine.floats(geometry.w.dtype)),
      down_(reaches_along(2)),
      across_(reaches_along(3)),
      tap_count_(std::ssize(down_) * std::ssize(across_)),
      line_count_(geometry.y.shape[0] * geometry.y.shape[2]),
      block_lines_(even_size(line_count_, divide_up(kBlockPixels, geometry.y.shape[3]))),
      panels_({block_lines_ * geometry.y.shape[3], 0}, geometry.y.shape[1], floats_,
              least_rows(geometry.y.shape[1], floats_)) {
  share_out();
  // Far steps are slow from any cache but a core's own.
  fetches_ = geometry.image_bytes() > 4 * machine.l2_bytes && staged().x.is_dense(channels_last(4));
  const Index channels = divide_up(geometry.x.shape[1], channel_parts_);
  for (Index channel = 0; channel < channels; ++channel) {
    rows_.push_back({channel, 0, channel * tap_count_ * panels_.width(), 0, 1});
  }
  slot_.reserve(channels * tap_count_ * panels_.width() * floats_.bytes);
  slopes_offset_ = slot_.reserve(panels_.bytes());
  list_offset_ = slot_.reserve(block_lines_ * geometry.y.shape[3] * Index{sizeof(Step)});
  // Tiles walk the sums a strip of channels at a time.
  slot_.reserve(
      prefetch_reach(FilterPanels::kLeastRows * tap_count_ * panels_.width() * floats_.bytes));
}

std::vector<TapwiseFilterGradient::Reach> TapwiseFilterGradient::reaches_along(
    std::size_t axis) const {
  const ConvolutionGeometry& geometry = staged();
  const Window& window = geometry.params.window;
  const Index stride = window.stride[axis - kSpatial];
  std::vector<Reach> reaches;
  for (Index tap = 0; tap < geometry.w.shape[axis]; ++tap) {
    const Index shift = tap * window.dilation[axis - kSpatial] - window.pad_before[axis - kSpatial];
    const auto positions_before = [&](Index edge) {
      return std::min(divide_up(std::max<Index>(edge - shift, 0), stride), geometry.y.shape[axis]);
    };
    const Range inside{positions_before(0), positions_before(geometry.x.shape[axis])};
    const Index first = inside.size() == 0 ? 0 : inside.first * stride + shift;
    reaches.push_back({inside, first * geometry.x.strides[axis],
                       stride_times(geometry.x.strides[axis], stride, geometry.y.shape[axis])});
  }
  return reaches;
}

/// Each part of the channels packs dy again, so threads first share the filters.
void TapwiseFilterGradient::share_out() {
  const ConvolutionGeometry& geometry = staged();
  const Index channels = geometry.x.shape[1];
  const double cycles = static_cast<double>(geometry.y.size()) *
                        static_cast<double>(channels * tap_count_) /
                        static_cast<double>(2 * floats_.lanes);
  const Index threads =
      std::min(machine_.task_count(cycles), static_cast<Index>(machine_.host.thread_count()));
  const bool are_even =
      round_up(geometry.y.shape[1], floats_.lanes) == panels_.count() * panels_.width();
  filter_parts_ = are_even ? std::gcd(threads, panels_.count()) : 1;
  const Index sum_bytes = channels * tap_count_ * panels_.width() * floats_.bytes;
  const Index by_size = divide_up(sum_bytes, machine_.l2_bytes / 3);
  channel_parts_ = std::min(round_up(by_size, threads / filter_parts_), channels);
}

Index TapwiseFilterGradient::scratch_bytes() const {
  return slots_bytes(slot_.size(), static_cast<Index>(machine_.host.thread_count()));
}

void TapwiseFilterGradient::compute(const Restaging::Addresses& operands, const Ending& /*ending*/,
                                    std::byte* scratch) const {
  machine_.host.parallel_for(channel_parts_ * filter_parts_, [&](Index index, std::size_t slot) {
    const Range channels =
        Range{0, staged().x.shape[1]}.part(index % channel_parts_, channel_parts_);
    const Range panels = Range{0, panels_.count()}.part(index / channel_parts_, filter_parts_);
    for (Index panel = panels.first; panel < panels.last; ++panel) {
      do_panel({channels, panel, scratch + slot * slot_pitch(slot_.size())}, operands);
    }
  });
}

void TapwiseFilterGradient::do_panel(const Task& task, const Restaging::Addresses& operands) const {
  const Index row_bytes = panels_.width() * floats_.bytes;
  const Index row_count = task.channels.size() * tap_count_;
  auto* const steps = reinterpret_cast<Step*>(task.slot + list_offset_);
  const bool adds = block_lines_ < line_count_;
  if (adds) std::memset(task.slot, 0, row_count * row_bytes);
  for (Index first = 0; first < line_count_; first += block_lines_) {
    const Range lines = Range{0, line_count_}.piece(first, block_lines_);
    pack_slopes(task, lines, operands[kB]);
    for (Index tap = 0; tap < tap_count_; ++tap) {
      panels_.multiply(
          task.panel, std::span(rows_).first(task.channels.size()), list_pixels(lines, tap, steps),
          {operands[kA] + task.channels.first * floats_.bytes, task.slot + slopes_offset_,
           task.slot + tap * row_bytes, share_of_next(lines, tap, operands[kA]), adds});
    }
  }
  store_sums(task, operands[kC]);
}

void TapwiseFilterGradient::store_sums(const Task& task, std::byte* dw) const {
  const Range filters = panels_.filters_of({task.panel, task.panel + 1});
  const Index filter_stride = staged().x.shape[1] * tap_count_;
  // A line of the sums at a time, so that dw is written in few enough streams to be prefetched.
  const Index at_once = kCacheLine / floats_.bytes;
  for (Index first = 0; first < filters.size(); first += at_once) {
    const Index origin = (filters.first + first) * filter_stride + task.channels.first * tap_count_;
    machine_.copy_routine(floats_.bytes)({std::min(at_once, filters.size() - first),
                                          task.channels.size() * tap_count_,
                                          {filter_stride, 1},
                                          {1, panels_.width()}},
                                         dw + origin * floats_.bytes,
                                         task.slot + first * floats_.bytes);
  }
}

void TapwiseFilterGradient::pack_slopes(const Task& task, Range lines, const std::byte* dy) const {
  const Layout& y = staged().y;
  auto* const offsets = reinterpret_cast<Index*>(task.slot + list_offset_);
  Index* next = offsets;
  for (Index line = lines.first; line < lines.last; ++line) {
    const Index start = line / y.shape[2] * y.strides[0] + line % y.shape[2] * y.strides[2];
    for (Index column = 0; column < y.shape[3]; ++column) {
      *next++ = start + column * y.strides[3];
    }
  }
  panels_.gather(task.panel, 1, {offsets, next}, task.slot + slopes_offset_, dy);
}

std::span<const Step> TapwiseFilterGradient::list_pixels(Range lines, Index tap,
                                                         Step* steps) const {
  const Reach down = down_[tap / across_.size()];
  const Reach across = across_[tap % across_.size()];
  const Index height = staged().y.shape[2];
  const Index width = panels_.width();
  Step* next = steps;
  for (Index line = lines.first; line < lines.last; ++line) {
    const Index row = line % height - down.positions.first;
    if (row < 0 || row >= down.positions.size()) continue;
    Step step{line / height * staged().x.strides[0] + down.source + row * down.step + across.source,
              ((line - lines.first) * staged().y.shape[3] + across.positions.first) * width};
    for (Index left = across.positions.size(); left > 0; --left) {
      *next++ = step;
      step = {step.a + across.step, step.b + width};
    }
  }
  return {steps, next};
}

/// What a tap's product fetches of the next block's x, which lies about where its lines do in dy.
std::span<const std::byte> TapwiseFilterGradient::share_of_next(Range lines, Index tap,
                                                                const std::byte* x) const {
  if (!fetches_) return {};
  const Index line_bytes = staged().x.size() * floats_.bytes / line_count_;
  const Range next = Range{0, line_count_}.piece(lines.last, block_lines_);
  const Range share = Range{next.first * line_bytes, next.last * line_bytes}.part(tap, tap_count_);
  return {x + share.first, x + share.last};
}

}  // namespace graft::native
