#include "image/winograd_gradient.hpp"

#include <cstring>

namespace graft::native {
namespace {

/// A task's channels, and about as many filters. With fewer, transforming each patch again for each
/// task would take over a tenth of the time.
constexpr Index kTaskChannels = 128;
/// An odd number of vectors spreads the patches over the cache's sets.
constexpr Index kPatchStride = kTaskChannels + kMaxLanes;
/// Enough that adding to the sums costs little, and few enough for the first cache to hold a panel.
constexpr Index kBlockPatches = 96;

/// [channel][taps...][filter]
Layout filters_last(const Layout& w) { return Layout::dense(w.dtype, w.shape, {1, 2, 3, 0}); }

}  // namespace

WinogradFilterGradient::WinogradFilterGradient(const ConvolutionGeometry& geometry,
                                               const WinogradRoutines& transforms,
                                               const Machine& machine)
    : InterleavedConvolution(geometry, filters_last(geometry.w), machine, {}),
      machine_(machine),
      floats_(machine.floats(geometry.x.dtype)),
      transforms_(transforms),
      sources_(Patches::of_source(staged(), transforms.side)),
      slopes_(Patches::of_target(staged(), transforms.side)),
      points_(transforms.side * transforms.side),
      patch_count_(Patches::count(geometry, transforms.side)),
      block_patches_(even_size(patch_count_, kBlockPatches)),
      panels_({block_patches_, kPatchStride}, geometry.y.shape[1], floats_) {
  const Index channels = geometry.x.shape[1];
  const auto threads = static_cast<Index>(machine.host.thread_count());
  const Index by_size = divide_up(panels_.count() * panels_.width(), kTaskChannels);
  channel_parts_ = divide_up(channels, kTaskChannels);
  filter_parts_ =
      std::min(std::max(by_size, divide_up(threads, channel_parts_)), panels_.most_parts());
  channel_parts_ =
      std::clamp(divide_up(threads, filter_parts_), channel_parts_, channels / kMaxLanes);

  const Index most_channels = divide_up(channels, channel_parts_);
  const Index most_filters = (divide_up(panels_.count(), filter_parts_) + 1) * panels_.width();
  inputs_ = reserve(block_patches_ * kPatchStride);
  factors_ = reserve(block_patches_ * most_filters);
  sums_ = reserve(most_channels * most_filters);
  for (Index channel = 0; channel < most_channels; ++channel) {
    rows_.push_back({channel, 0, channel * panels_.width(), 0, 1});
  }
}

WinogradFilterGradient::Matrices WinogradFilterGradient::reserve(Index elements) {
  const Index point_bytes = in_odd_lines(elements * floats_.bytes);
  return {slot_.reserve(points_ * point_bytes), point_bytes};
}

Index WinogradFilterGradient::scratch_bytes() const {
  return slots_bytes(slot_.size(), static_cast<Index>(machine_.host.thread_count()));
}

void WinogradFilterGradient::compute(const Restaging::Addresses& operands, const Ending& /*ending*/,
                                     std::byte* scratch) const {
  machine_.host.parallel_for(channel_parts_ * filter_parts_, [&](Index index, std::size_t slot) {
    const Task task{Range{0, staged().x.shape[1]}.part(index / filter_parts_, channel_parts_),
                    panels_.part(index % filter_parts_, filter_parts_),
                    scratch + slot * slot_pitch(slot_.size())};
    // Lanes past the last filter are multiplied too, and subnormal leftovers would be slow.
    if (staged().y.shape[1] % floats_.lanes != 0) {
      std::memset(factors_.at(task.slot, 0), 0, points_ * factors_.point_bytes);
    }
    for (Index first = 0; first < patch_count_; first += block_patches_) {
      const Range patches = Range{0, patch_count_}.piece(first, block_patches_);
      transform_block(task, patches, operands);
      multiply_block(task, patches);
    }
    store_taps(task, operands[kC]);
  });
}

void WinogradFilterGradient::transform_block(const Task& task, Range patches,
                                             const Restaging::Addresses& operands) const {
  const Index bytes = floats_.bytes;
  for (Index i = 0; i < patches.size(); ++i) {
    transforms_.patch(inputs_.at(task.slot, 0) + i * kPatchStride * bytes,
                      inputs_.point_bytes / bytes,
                      sources_.pixels_of(patches.first + i, operands[kA]).data(),
                      task.channels.first, task.channels.last);
    const Patches::Pixels pixels = slopes_.pixels_of(patches.first + i, operands[kB]);
    std::byte* target = factors_.at(task.slot, 0) + i * panels_.width() * bytes;
    for (Index panel = task.panels.first; panel < task.panels.last; ++panel) {
      const Range filters = panels_.filters_of({panel, panel + 1});
      transforms_.slopes(target, factors_.point_bytes / bytes, pixels.data(), filters.first,
                         filters.last);
      target += panels_.bytes();
    }
  }
}

void WinogradFilterGradient::multiply_block(const Task& task, Range patches) const {
  const Index sum_bytes = task.channels.size() * panels_.width() * floats_.bytes;
  for (Index point = 0; point < points_; ++point) {
    for (Index i = 0; i < task.panels.size(); ++i) {
      // The first panel fetches the next point's inputs, and the others its factors.
      const Matrices& next = i == 0 ? inputs_ : factors_;
      const FilterPanels::Operands operands{
          inputs_.at(task.slot, point), factors_.at(task.slot, point) + i * panels_.bytes(),
          sums_.at(task.slot, point) + i * sum_bytes,
          std::span(next.at(task.slot, (point + 1) % points_), next.point_bytes),
          patches.first > 0};
      panels_.multiply(task.panels.first + i, std::span(rows_).first(task.channels.size()),
                       patches.size(), operands);
    }
  }
}

void WinogradFilterGradient::store_taps(const Task& task, std::byte* dw) const {
  const Index bytes = floats_.bytes;
  const Layout& w = staged().w;
  const std::byte* sums = sums_.at(task.slot, 0);
  for (Index panel = task.panels.first; panel < task.panels.last; ++panel) {
    const Range filters = panels_.filters_of({panel, panel + 1});
    for (Index channel = task.channels.first; channel < task.channels.last; ++channel) {
      transforms_.taps(dw + (channel * w.strides[1] + filters.first) * bytes, w.strides[3], sums,
                       sums_.point_bytes / bytes, filters.size());
      sums += panels_.width() * bytes;
    }
  }
}

}  // namespace graft::native
