#pragma once

#include <span>
#include <vector>

#include "loops/range.hpp"

namespace graft::native {

/// Matrices [term][filter], cut into panels as wide as a register tile, and their products with
/// rows of a source. There must be at least a vector of filters.
class FilterPanels {
 public:
  /// How many terms a sum has at most, and how far apart they lie in the source.
  struct Terms {
    Index count, stride;
  };

  /// A lower tile would load about as much as it multiplies.
  static constexpr Index kLeastRows = 6;

  /// Panels are as wide as a tile of `least_rows` can be.
  FilterPanels(Terms terms, Index filters, const FloatRoutines& floats,
               Index least_rows = kLeastRows);

  Index count() const { return count_; }
  Index width() const { return width_; }
  Index bytes() const { return std::ssize(steps_) * width_ * floats_.bytes; }  ///< Of one panel.

  /// The last panel steps back if it would hold less than a vector.
  Range filters_of(Range panels) const {
    return {std::min(panels.first * width_, filters_ - floats_.lanes),
            std::min(panels.last * width_, filters_)};
  }

  /// Threads share the panels in parts that have no filter in common.
  Index most_parts() const { return std::max<Index>(filters_ / width_, 1); }
  Range part(Index index, Index parts) const;

  /// From now on, products leave the last filters, which fill no vector, to the caller.
  void leave_out_ragged_filters() { left_out_ = filters_ % floats_.lanes; }

  /// Packs w[filter * filter_stride + offset] as [offset][filter], for one panel's filters.
  void gather(Index panel, Index filter_stride, std::span<const Index> offsets, std::byte* target,
              const std::byte* w) const;

  struct Operands {
    const std::byte* source;
    const std::byte* panel;
    std::byte* sums;                   ///< Whole vectors are written.
    std::span<const std::byte> ahead;  ///< To fetch meanwhile, as far as time allows.
    bool adds;
    /// With one, `sums` is the pass's result, in which the panel writes just its own filters.
    const Ending* ending = nullptr;
  };
  /// A strip of one tile, but for its rows.
  static Strip strip_of(std::span<const Place> columns, std::span<const Step> steps,
                        const Operands& operands);
  /// `rows` are offsets in the source and the sums.
  void multiply(Index panel, std::span<const Place> rows, std::span<const Step> steps,
                const Operands& operands) const;
  /// On the first terms.
  void multiply(Index panel, std::span<const Place> rows, Index terms,
                const Operands& operands) const {
    multiply(panel, rows, std::span(steps_).first(terms), operands);
  }

 private:
  const FloatRoutines& floats_;
  Index filters_, left_out_ = 0, width_, count_;
  std::vector<Step> steps_;
  std::vector<Place> columns_;
  std::vector<Place> result_columns_;  ///< Of all panels, with their filters' offsets.
};

}  // namespace graft::native
