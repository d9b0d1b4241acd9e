#include "image/stray_filters.hpp"

#include <cstring>

namespace graft::native {
namespace {

Index last_filters(const FilterPanels& panels) {
  return panels.filters_of({panels.count() - 1, panels.count()}).size();
}

}  // namespace

bool StrayFilters::suit(const FilterPanels& panels, Index terms, const FloatRoutines& floats) {
  // To add up a vector's lanes takes as long as this many multiplications of vectors.
  constexpr Index kFolding = 10;
  const Index count = last_filters(panels) % floats.lanes;
  return count > 0 && count <= kMaxTileColumns && terms >= floats.lanes &&
         3 * count * (divide_up(terms, floats.lanes) + kFolding) < 2 * terms;
}

StrayFilters::StrayFilters(const FilterPanels& panels, Index terms, const FloatRoutines& floats)
    : floats_(floats), first_(last_filters(panels) / floats.lanes * floats.lanes), terms_(terms) {
  const Index count = last_filters(panels) - first_;
  for (Index filter = 0; filter < count; ++filter) {
    columns_.push_back({0, first_ + filter * panels.width(), first_ + filter, 0, 1});
  }
  // A ragged end steps back.
  for (Index term = 0; term < terms; term += floats.lanes) {
    steps_.push_back(
        {std::min(term, terms - floats.lanes), std::ssize(steps_) * count * panels.width()});
  }
}

void StrayFilters::store(Index term, const std::byte* row, std::byte* panel) const {
  const Step step = steps_[term / floats_.lanes];
  for (const Place& column : columns_) {
    std::memcpy(panel + (step.b + column.b + term - step.a) * floats_.bytes,
                row + column.c * floats_.bytes, floats_.bytes);
  }
}

void StrayFilters::multiply(std::span<const Place> rows,
                            const FilterPanels::Operands& operands) const {
  Strip strip = FilterPanels::strip_of(columns_, steps_, operands);
  strip.whole_steps = terms_ / floats_.lanes;
  strip.skip = floats_.lanes - terms_ % floats_.lanes;
  const Index tallest = floats_.tile_height(Form::dot, std::ssize(columns_));
  for (Index first = 0; first < std::ssize(rows); first += tallest) {
    strip.rows = &rows[first];
    const Index height = std::min(tallest, std::ssize(rows) - first);
    floats_.tile(Form::dot, height, std::ssize(columns_))(strip);
  }
}

}  // namespace graft::native
