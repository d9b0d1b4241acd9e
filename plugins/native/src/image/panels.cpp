#include "image/panels.hpp"

#include "loops/workspace.hpp"

namespace graft::native {

FilterPanels::FilterPanels(Terms terms, Index filters, const FloatRoutines& floats,
                           Index least_rows)
    : floats_(floats), filters_(filters) {
  const Index vectors = divide_up(filters, floats.lanes);
  const Index columns = even_size(vectors, floats.tile_width(least_rows));
  width_ = columns * floats.lanes;
  count_ = divide_up(vectors, columns);
  for (Index term = 0; term < terms.count; ++term) {
    steps_.push_back({term * terms.stride, term * width_});
  }
  for (Index first = 0; first < width_; first += floats.lanes) {
    columns_.push_back({0, first, first, 0, static_cast<std::int32_t>(floats.lanes)});
  }
  for (Index panel = 0; panel < count_; ++panel) {
    const Range own = filters_of({panel, panel + 1});
    for (Index first = 0; first < own.size(); first += floats.lanes) {
      const auto used = static_cast<std::int32_t>(std::min(floats.lanes, own.size() - first));
      result_columns_.push_back({0, first, own.first + first, 0, used});
    }
  }
}

Range FilterPanels::part(Index index, Index parts) const {
  const Range whole = Range{0, most_parts()}.part(index, parts);
  return {whole.first, index + 1 == parts ? count_ : whole.last};
}

void FilterPanels::gather(Index panel, Index filter_stride, std::span<const Index> offsets,
                          std::byte* target, const std::byte* w) const {
  const Range filters = filters_of({panel, panel + 1});
  std::array<Index, kMaxTileColumns * kMaxLanes> lanes;
  for (Index i = 0; i < width_; ++i) {
    lanes[i] = std::min(filters.first + i, filters.last - 1) * filter_stride;
  }
  std::array<Index, kMaxTileColumns> used;
  for (Index i = 0; i < kMaxTileColumns; ++i) {
    used[i] = std::clamp<Index>(filters.size() - i * floats_.lanes, 1, floats_.lanes);
  }
  const Index vectors = std::ssize(columns_);
  floats_.pack(
      {lanes.data(), used.data(), vectors, offsets.data(), std::ssize(offsets), vectors, 0}, target,
      w);
}

Strip FilterPanels::strip_of(std::span<const Place> columns, std::span<const Step> steps,
                             const Operands& operands) {
  Strip strip{};
  strip.a = operands.source;
  strip.b = operands.panel;
  strip.c = operands.sums;
  strip.columns = columns.data();
  strip.tile_count = 1;
  strip.steps = steps.data();
  strip.step_count = std::ssize(steps);
  strip.alpha = 1;
  strip.beta = operands.adds ? 1 : 0;
  return strip;
}

void FilterPanels::multiply(Index panel, std::span<const Place> rows, std::span<const Step> steps,
                            const Operands& operands) const {
  if (rows.empty() || (steps.empty() && operands.adds)) return;
  const Index columns = divide_up(
      filters_of({panel, panel + 1}).size() - (panel + 1 == count_ ? left_out_ : 0), floats_.lanes);
  // A taller tile would keep some of its addresses in memory while it fetches ahead.
  constexpr Index kMostLines = 10;
  const Index strips =
      divide_up(std::ssize(rows), floats_.tile_height(Form::outer, columns, kMostLines - columns));
  const Index height = divide_up(std::ssize(rows), strips);
  const Index tall_strips = std::ssize(rows) - strips * (height - 1);
  Strip strip = strip_of(columns_, steps, operands);
  strip.rows = rows.data();
  strip.ending = operands.ending;
  if (operands.ending != nullptr) strip.columns = &result_columns_[panel * columns_.size()];
  strip.ahead = operands.ahead.data();
  strip.pace =
      std::min(divide_up(std::ssize(operands.ahead), std::max<Index>(strips * strip.step_count, 1)),
               kCacheLine);
  for (Index i = 0; i < strips; ++i) {
    const Index count = i < tall_strips ? height : height - 1;
    floats_.tile(Form::outer, count, columns)(strip);
    strip.rows += count;
    strip.ahead += strip.pace * strip.step_count;
  }
}

}  // namespace graft::native
