// Sums and extremes of a block's rows or columns.
#pragma once

#include "simd/elementwise.hpp"

HWY_BEFORE_NAMESPACE();
namespace graft::native::HWY_NAMESPACE {

/// A block is summed in its own precision, and blocks in float64, so error does not grow with size.
template <class T>
struct SumFold : operation::Sum {
  using Total = double;
  static constexpr T kIdentity = 0;
  static HWY_INLINE void merge(Total& total, T part) { total += part; }
  static HWY_INLINE void merge_lanes(Total* totals, const T* parts) {
    GRAFT_UNROLL
    for (Index i = 0; i < kLanes<T>; i += kLanes<Total>) {
      store(Add(load(totals + i), load_widened(parts + i)), totals + i);
    }
  }
};

template <class T, class Operation, int kSign>
struct ExtremeFold : Operation {
  using Total = T;
  static constexpr T kIdentity = -kSign * kInfinity<T>;
  static HWY_INLINE void merge(Total& total, T part) {
    total = GetLane(Operation::apply(splat(total), splat(part)));
  }
  static HWY_INLINE void merge_lanes(Total* totals, const T* parts) {
    store(Operation::apply(load(totals), load(parts)), totals);
  }
};

template <class T>
using MinFold = ExtremeFold<T, operation::Minimum, -1>;
template <class T>
using MaxFold = ExtremeFold<T, operation::Maximum, 1>;

/// Folds `count` vectors, `stride` apart and `lanes` wide, lane by lane.
template <class Fold, class T>
HWY_INLINE Vector<T> fold_vectors(const T* values, Index count, Index stride, Index lanes) {
  // Independent chains, which hide the operation's latency.
  constexpr Index kChains = 4;
  Vector<T> chains[kChains];
  GRAFT_UNROLL
  for (Vector<T>& chain : chains) {
    chain = splat(Fold::kIdentity);
  }
  Index i = 0;
  for (; i + kChains <= count; i += kChains) {
    GRAFT_UNROLL
    for (Index j = 0; j < kChains; ++j) {
      chains[j] = Fold::apply(chains[j], load_first(values + (i + j) * stride, lanes));
    }
  }
  for (; i < count; ++i) {
    chains[0] = Fold::apply(chains[0], load_first(values + i * stride, lanes));
  }
  return Fold::apply(Fold::apply(chains[0], chains[1]), Fold::apply(chains[2], chains[3]));
}

template <class Fold, class T>
HWY_INLINE T fold_row(const T* values, Index width) {
  const Index rest = width % kLanes<T>;
  Vector<T> folded = fold_vectors<Fold>(values, width / kLanes<T>, kLanes<T>, kLanes<T>);
  if (rest > 0) {
    const Vector<T> tail = Fold::apply(folded, load_first(values + width - rest, rest));
    folded = IfThenElse(FirstN(kFull<T>, rest), tail, folded);
  }
  return fold_lanes<Fold>(kFull<T>, folded);
}

template <class Fold, class T>
void fold_each_row(void* totals, const FoldBlock& block) {
  const auto [values, rows, width, pitch, position] = block;
  for (Index row = 0; row < rows; ++row) {
    Fold::merge(static_cast<typename Fold::Total*>(totals)[row],
                fold_row<Fold>(static_cast<const T*>(values) + row * pitch, width));
  }
}

template <class Fold, class T>
void fold_each_column(void* totals, const FoldBlock& block) {
  const auto [values, rows, width, pitch, position] = block;
  auto* const total = static_cast<typename Fold::Total*>(totals);
  const T* const first = static_cast<const T*>(values);
  const Index rest = width % kLanes<T>;
  T folded[kLanes<T>];
  for (Index column = 0; column < width - rest; column += kLanes<T>) {
    // Rows as long as a box may come one at a time.
    if (rows > 1) store(fold_vectors<Fold>(first + column, rows, pitch, kLanes<T>), folded);
    Fold::merge_lanes(total + column, rows > 1 ? folded : first + column);
  }
  if (rest == 0) return;
  store(fold_vectors<Fold>(first + width - rest, rows, pitch, rest), folded);
  for (Index i = 0; i < rest; ++i) {
    Fold::merge(total[width - rest + i], folded[i]);
  }
}

template <class Fold, class T>
inline constexpr FoldRoutines kFoldRoutines{fold_each_row<Fold, T>, fold_each_column<Fold, T>};

}  // namespace graft::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
