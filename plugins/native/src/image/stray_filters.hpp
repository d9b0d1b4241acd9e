#pragma once

#include "image/panels.hpp"

namespace graft::native {

/// The few filters that the last panel has beyond its whole vectors. They would cost as much as a
/// vector of them, so their products lay the lanes along the terms, which must be consecutive.
/// Their weights take the room of that vector: a row for each filter of each step.
class StrayFilters {
 public:
  /// Whether there are any, and this is clearly faster.
  static bool suit(const FilterPanels& panels, Index terms, const FloatRoutines& floats);
  StrayFilters(const FilterPanels& panels, Index terms, const FloatRoutines& floats);

  /// The bytes of a row of the panel that lie before them.
  Index offset() const { return first_ * floats_.bytes; }
  /// Stores their weights for one term, from its row as the panel would have it.
  void store(Index term, const std::byte* row, std::byte* panel) const;
  /// Adds to the sums.
  void multiply(std::span<const Place> rows, const FilterPanels::Operands& operands) const;

 private:
  const FloatRoutines& floats_;
  Index first_, terms_;
  std::vector<Step> steps_;
  std::vector<Place> columns_;
};

}  // namespace graft::native
