// Argmin and argmax of a block's rows or columns: the first NaN, or else the first extreme.
#pragma once

#include "simd/rows/fold.hpp"

HWY_BEFORE_NAMESPACE();
namespace graft::native::HWY_NAMESPACE {

template <class Fold, class V>
HWY_INLINE auto beats(V later, V best) {
  const auto is_no_better = Fold::kIdentity < 0 ? Le(later, best) : Ge(later, best);
  return AndNot(is_no_better, Eq(best, best));
}

/// `extreme` is in the row, so the search ends before the lanes past the row's end.
template <class T>
HWY_INLINE Index position_of(T extreme, const T* row, Index width) {
  for (Index i = 0;; i += kLanes<T>) {
    const Vector<T> values = load_first(row + i, width - i);
    const Index lane = FindFirstTrue(kFull<T>, Or(Eq(values, splat(extreme)), IsNaN(values)));
    if (lane >= 0) return i + lane;
  }
}

template <class Fold, class T>
void best_of_each_row(void* totals, const FoldBlock& block) {
  const auto [values, rows, width, pitch, position] = block;
  for (Index row = 0; row < rows; ++row) {
    Best<T>& best = static_cast<Best<T>*>(totals)[row];
    const T* const first = static_cast<const T*>(values) + row * pitch;
    const T extreme = fold_row<Fold>(first, width);
    if (AllFalse(kFull<T>, beats<Fold>(splat(extreme), splat(best.value)))) continue;
    best = {extreme, position + position_of(extreme, first, width)};
  }
}

/// For at most a vector of columns. A block has few enough rows to count them in floats.
template <class Fold, class T>
HWY_INLINE void best_of_columns(Best<T>* totals, const T* first, const FoldBlock& block,
                                Index count) {
  T values[kLanes<T>] = {};
  for (Index i = 0; i < count; ++i) {
    values[i] = totals[i].value;
  }
  Vector<T> best = load_first(first, count);
  Vector<T> row = splat<T>(0);
  Vector<T> best_row = row;
  for (Index i = 1; i < block.rows; ++i) {
    const Vector<T> later = load_first(first + i * block.pitch, count);
    const auto wins = beats<Fold>(later, best);
    row = Add(row, splat<T>(1));
    best = IfThenElse(wins, later, best);
    best_row = IfThenElse(wins, row, best_row);
  }
  const auto wins = beats<Fold>(best, load(values));
  if (AllFalse(kFull<T>, wins)) return;
  T rows[kLanes<T>];
  store(IfThenElse(wins, best, load(values)), values);
  store(IfThenElse(wins, best_row, splat<T>(-1)), rows);
  for (Index i = 0; i < count; ++i) {
    // A mask, since no branch predictor could guess the winners.
    const auto won_at = static_cast<Index>(rows[i]);
    const Index lost = won_at >> 63;
    totals[i] = {values[i], (totals[i].position & lost) | ((block.position + won_at) & ~lost)};
  }
}

template <class Fold, class T>
void best_of_each_column(void* totals, const FoldBlock& block) {
  for (Index column = 0; column < block.width; column += kLanes<T>) {
    best_of_columns<Fold>(static_cast<Best<T>*>(totals) + column,
                          static_cast<const T*>(block.values) + column, block,
                          std::min(block.width - column, kLanes<T>));
  }
}

template <class Fold, class T>
inline constexpr FoldRoutines kBestRoutines{best_of_each_row<Fold, T>,
                                            best_of_each_column<Fold, T>};

}  // namespace graft::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
