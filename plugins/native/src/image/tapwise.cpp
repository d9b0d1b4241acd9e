#include "image/tapwise.hpp"

#include <cstring>

namespace graft::native {

bool Tapwise::suits(const ConvolutionGeometry& geometry, const Machine& machine) {
  // Each tap loads and stores its sums, which takes about as long as four channels do. The direct
  // method's data gradient does so too.
  const Index least_channels = geometry.pass == Pass::forward ? 32 : 16;
  // Past this, the sums and lists of even one line would leave the cache.
  constexpr Index kMostTapsInLine = 1 << 14;
  if (geometry.pass == Pass::filter_gradient || geometry.x.rank() != 4) return false;
  const Index taps = geometry.w.shape[2] * geometry.w.shape[3];
  const Layout& result = geometry.target();
  return geometry.params.groups == 1 && taps > 1 && taps <= kMostTaps &&
         result.shape[3] <= kMostTapsInLine / taps &&
         geometry.source().shape[1] >= least_channels &&
         result.shape[1] > machine.floats(result.dtype).lanes;
}

Tapwise::Tapwise(const ConvolutionGeometry& geometry, const Machine& machine,
                 const OptionalEpilogue& epilogue)
    : PanelledConvolution(geometry, geometry.w.shape[2] * geometry.w.shape[3], machine, epilogue),
      result_(staged().target()),
      down_(reaches_along(2)),
      across_(reaches_along(3)),
      tap_count_(std::ssize(down_) * std::ssize(across_)) {
  // Enough to hide each read of the weights, and few enough for the second cache.
  constexpr Index kRowsInBlock = 96;
  const Index lines = result_.shape[0] * result_.shape[2];
  const Index rows = geometry.y.size() / geometry.y.shape[1];
  block_pixels_ = result_.shape[3] *
                  share_out(lines, divide_up(rows, lines), std::max<Index>(rows / kRowsInBlock, 1));
  slot_.reserve(block_pixels_ * panels().width() * floats().bytes);
  lists_offset_ = slot_.reserve(tap_count_ * Index{sizeof(std::span<const Place>)});
  places_offset_ = slot_.reserve(tap_count_ * block_pixels_ * Index{sizeof(Place)});
  const Index channels = geometry.source().shape[1];
  if (StrayFilters::suit(panels(), channels, floats())) {
    strays_.emplace(panels(), channels, floats());
    panels().leave_out_ragged_filters();
  }
}

std::vector<Tapwise::Reach> Tapwise::reaches_along(std::size_t axis) const {
  const ConvolutionGeometry& geometry = staged();
  std::vector<Reach> reaches(geometry.w.shape[axis], Reach(result_.shape[axis]));
  for (Index tap = 0; tap < geometry.w.shape[axis]; ++tap) {
    for (Index position = 0; position < result_.shape[axis]; ++position) {
      const std::optional<Index> source = geometry.source_position(axis, position, tap);
      if (source) reaches[tap][position] = *source * geometry.source().strides[axis];
    }
  }
  return reaches;
}

/// Weights lie as [panel][tap][channel][filter], in the order of their use.
void Tapwise::store_weights(Index panel, Range channels, const std::byte* taps,
                            std::byte* weights) const {
  const Index row_bytes = panels().width() * floats().bytes;
  for (Index channel = channels.first; channel < channels.last; ++channel) {
    for (Index tap = 0; tap < tap_count_; ++tap, taps += row_bytes) {
      std::byte* const matrix = weights + (panel * tap_count_ + tap) * panels().bytes();
      std::memcpy(matrix + channel * row_bytes, taps,
                  has_strays(panel) ? strays_->offset() : row_bytes);
      if (has_strays(panel)) strays_->store(channel, taps, matrix);
    }
  }
}

std::span<const Place> Tapwise::list_pixels(Range lines, Index tap, Place* places) const {
  const Reach& down = down_[tap / across_.size()];
  const Reach& across = across_[tap % across_.size()];
  Place* next = places;
  for (Index line = lines.first; line < lines.last; ++line) {
    const std::optional<Index> row = down[line % down.size()];
    if (!row) continue;
    const Index source = line / std::ssize(down) * staged().source().strides[0] + *row;
    Index sums = (line - lines.first) * std::ssize(across) * panels().width();
    for (const std::optional<Index>& column : across) {
      if (column) *next++ = {source + *column, 0, sums, 0, 1};
      sums += panels().width();
    }
  }
  return {places, next};
}

void Tapwise::do_block(const Block& block) const {
  const Range lines = block.units;
  auto* const lists = reinterpret_cast<std::span<const Place>*>(block.slot + lists_offset_);
  auto* const places = reinterpret_cast<Place*>(block.slot + places_offset_);
  for (Index tap = 0; tap < tap_count_; ++tap) {
    std::construct_at(lists + tap, list_pixels(lines, tap, places + tap * block_pixels_));
  }
  const auto end_pixels = machine().images(result_.dtype).end_pixels;
  const Index height = result_.shape[2];
  const Index line_bytes = result_.shape[3] * panels().width() * floats().bytes;
  const std::byte* weights = block.weights + block.panels.first * tap_count_ * panels().bytes();
  for (Index panel = block.panels.first; panel < block.panels.last; ++panel) {
    std::memset(block.slot, 0, lines.size() * line_bytes);
    for (Index tap = 0; tap < tap_count_; ++tap, weights += panels().bytes()) {
      const Index turn = (panel - block.panels.first) * tap_count_ + tap;
      const auto ahead =
          block.lookahead.share(turn, block.panels.size() * tap_count_,
                                std::span(weights + panels().bytes(), panels().bytes()));
      const FilterPanels::Operands operands{block.source, weights, block.slot, ahead, true};
      panels().multiply(panel, lists[tap], staged().source().shape[1], operands);
      if (has_strays(panel)) strays_->multiply(lists[tap], operands);
    }
    const Range filters = panels().filters_of({panel, panel + 1});
    for (Index line = lines.first; line < lines.last; ++line) {
      const Index offset = line / height * result_.strides[0] + line % height * result_.strides[2];
      end_pixels(
          {block.result + offset * floats().bytes, block.slot + (line - lines.first) * line_bytes,
           result_.strides[3], panels().width(), result_.shape[3], filters.first, filters.last},
          *block.ending);
    }
  }
}

}  // namespace graft::native
