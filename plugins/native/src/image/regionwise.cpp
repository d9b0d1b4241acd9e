#include "image/regionwise.hpp"

#include <cstring>

#include "image/stray_filters.hpp"

namespace graft::native {

bool Regionwise::suits(const ConvolutionGeometry& geometry, const Machine& machine) {
  // Regions may be about as many as the taps, and each lists its terms.
  constexpr Index kMostSteps = 1 << 16;
  // Shorter sums would not repay listing their pixels.
  constexpr Index kLeastTerms = 16;
  // With fewer, the regions at the lines' ends leave their tiles half empty.
  constexpr Index kLeastLines = 12;
  if (geometry.pass == Pass::filter_gradient || geometry.x.rank() != 4) return false;
  const Index taps = geometry.w.shape[2] * geometry.w.shape[3];
  const Layout& result = geometry.target();
  const Index channels = geometry.source().shape[1];
  const bool is_padded = geometry.padded_shape() != geometry.x.shape;
  return geometry.params.groups == 1 && is_padded && taps > 1 && taps <= kMostTaps &&
         channels * taps >= kLeastTerms && channels <= kMostSteps / (taps * taps) &&
         result.shape[0] * result.shape[2] >= kLeastLines && result.strides[1] == 1 &&
         result.shape[1] > machine.floats(result.dtype).lanes;
}

bool Regionwise::beats_tapwise(const ConvolutionGeometry& geometry, const Machine& machine) {
  const FloatRoutines& floats = machine.floats(geometry.w.dtype);
  const Layout& source = geometry.source();
  const FilterPanels panels({source.shape[1], 1}, geometry.target().shape[1], floats);
  // Each tile reads a panel's weights for all its taps, and past this waits for them.
  constexpr Index kMostTerms = 1280;
  const Index terms = geometry.w.size() / geometry.target().shape[1];
  return source.strides[1] == 1 && terms <= kMostTerms &&
         !StrayFilters::suit(panels, source.shape[1], floats);
}

Regionwise::Regionwise(const ConvolutionGeometry& geometry, const Machine& machine,
                       const OptionalEpilogue& epilogue)
    : PanelledConvolution(geometry, geometry.w.shape[2] * geometry.w.shape[3], machine, epilogue,
                          true),
      tap_count_(geometry.w.shape[2] * geometry.w.shape[3]),
      lines_(geometry.target().shape[2]) {
  // Enough lines to fill the tiles of the regions at their ends.
  constexpr Index kLinesInBlock = 24;
  const Strides& source = staged().source().strides;
  const Layout& result = staged().target();
  const Index width = panels().width();
  const Region channels = Region::of_channels(staged(), {source[1], tap_count_ * width});
  across_ = Region::along(staged(), 3, {source[3], width, result.strides[3]});
  Index number = 0;
  for (const Region& down :
       Region::along(staged(), 2, {source[2], geometry.w.shape[3] * width, 1})) {
    for (const Place& line : down.pixels) {
      lines_[line.c] = {line.a, line.c * result.strides[2], number};
    }
    const Region outer = channels.combined_with({{}, down.steps});
    for (const Region& across : across_) {
      steps_.push_back(outer.combined_with(across).steps);
    }
    ++number;
  }
  const Index lines = result.shape[0] * result.shape[2];
  const Index block_lines = share_out(lines, result.shape[3], divide_up(lines, kLinesInBlock));
  slot_bytes_ = round_up(block_lines * result.shape[3] * Index{sizeof(Place)}, kCacheLine);
}

/// Weights lie as [panel][channel][tap][filter].
void Regionwise::store_weights(Index panel, Range channels, const std::byte* taps,
                               std::byte* weights) const {
  const Index channel_bytes = tap_count_ * panels().width() * floats().bytes;
  std::memcpy(weights + panel * tap_count_ * panels().bytes() + channels.first * channel_bytes,
              taps, channels.size() * channel_bytes);
}

std::span<const Place> Regionwise::list_pixels(Range lines, Index region, Place* places) const {
  const Index down = region / std::ssize(across_);
  const Region& across = across_[region % across_.size()];
  Place* next = places;
  Index image = lines.first / std::ssize(lines_);
  for (Index row = lines.first % std::ssize(lines_), left = lines.size(); left > 0; --left) {
    if (const Line& line = lines_[row]; line.region == down) {
      const Index source = image * staged().source().strides[0] + line.source;
      const Index result = image * staged().target().strides[0] + line.result;
      for (const Place& pixel : across.pixels) {
        *next++ = {source + pixel.a, 0, result + pixel.c, 0, 1};
      }
    }
    if (++row < std::ssize(lines_)) continue;
    row = 0;
    ++image;
  }
  return {places, next};
}

void Regionwise::do_block(const Block& block) const {
  for (Index panel = block.panels.first; panel < block.panels.last; ++panel) {
    const std::byte* const weights = block.weights + panel * tap_count_ * panels().bytes();
    for (Index region = 0; region < std::ssize(steps_); ++region) {
      const auto pixels = list_pixels(block.units, region, reinterpret_cast<Place*>(block.slot));
      panels().multiply(panel, pixels, steps_[region],
                        {block.source, weights, block.result, {}, false, block.ending});
    }
  }
}

}  // namespace graft::native
