#include "image/panelled.hpp"

namespace graft::native {

PanelledConvolution::PanelledConvolution(const ConvolutionGeometry& geometry, Index matrix_count,
                                         const Machine& machine, const OptionalEpilogue& epilogue,
                                         bool reads_elements)
    : InterleavedConvolution(geometry, geometry.w, machine, epilogue, reads_elements),
      machine_(machine),
      panels_({geometry.source().shape[1], 1}, geometry.target().shape[1], floats()),
      matrix_count_(matrix_count) {
  const Layout& w = geometry.w;
  for_each_offset({w.dtype, w.shape.subrange(kSpatial, 4), w.strides.subrange(kSpatial, 4)},
                  [&](Index offset) { tap_offsets_.push_back(offset); });
}

Index PanelledConvolution::share_out(Index units, Index unit_rows, Index blocks) {
  const Index vectors = weight_bytes() / floats().bytes / floats().lanes;
  const double cycles = static_cast<double>(units * unit_rows) * static_cast<double>(vectors) / 2;
  const Index threads =
      std::min(machine_.task_count(cycles), static_cast<Index>(machine_.host.thread_count()));
  unit_count_ = units;
  filter_parts_ = std::min<Index>(divide_up(threads, blocks), panels_.most_parts());
  block_count_ = std::min(round_up(blocks, divide_up(threads, filter_parts_)), units);
  // Products can fetch only so much, so images get their turn where they outweigh the weights and
  // are too large for a core to have kept.
  const Axes order = channels_last(4);
  has_far_images_ = staged().image_bytes() > std::max(2 * weight_bytes(), 4 * machine_.l2_bytes) &&
                    staged().x.is_dense(order) && staged().y.is_dense(order);
  return divide_up(units, block_count_);
}

std::vector<plugin::Packing> PanelledConvolution::packings() const {
  if (!has_constant_weights()) return {};
  const Dims format{matrix_count_, panels_.width(), staged().pass == Pass::forward ? 0 : 1};
  return {{kB, std::string(name()) + to_string(format), static_cast<std::size_t>(weight_bytes())}};
}

void PanelledConvolution::pack(graft_buffer source, graft_buffer packed) const {
  pack_weights(plugin::address_of<std::byte>(packed), plugin::address_of<std::byte>(source));
}

Index PanelledConvolution::padded_slot_bytes() const {
  // About what parts the points of a small image, where stolen lines show most.
  constexpr Index kStrideBytes = 8 << 10;
  return slot_bytes() + prefetch_reach(kStrideBytes);
}

Index PanelledConvolution::scratch_bytes() const {
  const auto threads = static_cast<Index>(machine_.host.thread_count());
  return padded_slot_bytes() * threads + (has_constant_weights() ? 0 : weight_bytes());
}

void PanelledConvolution::compute(const Restaging::Addresses& operands, const Ending& ending,
                                  std::byte* scratch) const {
  std::byte* weights = operands[kB];
  if (!has_constant_weights()) {
    weights = scratch + padded_slot_bytes() * machine_.host.thread_count();
    pack_weights(weights, operands[kB]);
  }
  machine_.host.parallel_for(block_count_ * filter_parts_, [&](Index task, std::size_t slot) {
    Block block{Range{0, unit_count_}.part(task % block_count_, block_count_),
                panels_.part(task / block_count_, filter_parts_),
                operands[kA],
                weights,
                operands[kC],
                &ending,
                scratch + slot * padded_slot_bytes()};
    if (has_far_images_) look_ahead(block);
    do_block(block);
  });
}

/// A thread takes consecutive blocks, each of which lies about where its units do in the whole.
void PanelledConvolution::look_ahead(Block& block) const {
  const auto bytes_in = [&](const Layout& image, Range units) {
    const Index unit_bytes = image.size() * floats().bytes / unit_count_;
    return Range{units.first * unit_bytes, units.last * unit_bytes};
  };
  const Range next = Range{0, unit_count_}.piece(block.units.last, block.units.size());
  block.lookahead.add(block.source, bytes_in(staged().source(), next));
  const Range results = bytes_in(staged().target(), block.units);
  block.lookahead.add(block.result, results);
  if (block.ending->residual != nullptr) block.lookahead.add(block.ending->residual, results);
}

void PanelledConvolution::pack_weights(std::byte* target, const std::byte* w) const {
  const Range channels{0, staged().source().shape[1]};
  const Index at_once = kMostTaps / std::ssize(tap_offsets_);
  const Index groups = divide_up(channels.size(), at_once);
  // Memory takes a line in about this many cycles.
  constexpr Index kLineCycles = 4;
  const Index cycles = weight_bytes() / kCacheLine * kLineCycles;
  const Index tasks = machine_.task_count(static_cast<double>(cycles));
  machine_.host.parallel_for(tasks, [&](Index task, std::size_t /*slot*/) {
    const Range share = Range{0, panels_.count() * groups}.part(task, tasks);
    for (Index i = share.first; i < share.last; ++i) {
      pack_channels(i / groups, channels.piece(i % groups * at_once, at_once), target, w);
    }
  });
}

void PanelledConvolution::pack_channels(Index panel, Range channels, std::byte* target,
                                        const std::byte* w) const {
  const std::size_t filter_axis = staged().pass == Pass::forward ? 0 : 1;
  const Strides& strides = staged().w.strides;
  std::array<Index, kMostTaps> offsets;
  std::size_t count = 0;
  for (Index channel = channels.first; channel < channels.last; ++channel) {
    for (const Index tap : tap_offsets_) {
      offsets[count++] = channel * strides[1 - filter_axis] + tap;
    }
  }
  constexpr Index kMostRowBytes = kMaxTileColumns * kMaxLanes * sizeof(float);
  alignas(kCacheLine) std::array<std::byte, kMostTaps * kMostRowBytes> taps;
  panels_.gather(panel, strides[filter_axis], std::span(offsets).first(count), taps.data(), w);
  store_weights(panel, channels, taps.data(), target);
}

}  // namespace graft::native
