// Sums and extremes of a block's rows or columns.
#pragma once

#include "loops/range.hpp"
#include "simd/ahead.hpp"
#include "simd/elementwise.hpp"
#include "simd/row_routines.hpp"

HWY_BEFORE_NAMESPACE();
namespace graft::native::HWY_NAMESPACE {

/// A block is summed in its own precision, and blocks in float64, so error does not grow with size.
template <class T>
struct SumFold : operation::Sum {
  using Total = double;
  static constexpr T kIdentity = 0;
  /// In vectors. The loads of a longer row hide the folding of its lanes.
  static constexpr Index kShortRow = 8;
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
  static constexpr Index kShortRow = 32;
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
  // So few fit in the processor's window beside the next row's, which hides it as well.
  constexpr Index kFew = 20;
  constexpr Index kVectorsInLine = kMaxLanes / kLanes<float>;
  if (count < kFew) {
    Vector<T> folded = count == 0 ? splat(Fold::kIdentity) : load_first(values, lanes);
    fetch_ahead(values);
    for (Index i = 1; i < count; ++i) {
      fetch_ahead(values + i * stride);
      folded = Fold::apply(load_first(values + i * stride, lanes), folded);
    }
    return folded;
  }
  Vector<T> chains[kChains];
  GRAFT_UNROLL
  for (Vector<T>& chain : chains) {
    chain = splat(Fold::kIdentity);
  }
  Index i = 0;
  for (; i + kChains <= count; i += kChains) {
    GRAFT_UNROLL
    for (Index j = 0; j < kChains; ++j) {
      if (j % kVectorsInLine == 0) fetch_ahead(values + (i + j) * stride);
      chains[j] = Fold::apply(load_first(values + (i + j) * stride, lanes), chains[j]);
    }
  }
  for (; i < count; ++i) {
    fetch_ahead(values + i * stride);
    chains[0] = Fold::apply(load_first(values + i * stride, lanes), chains[0]);
  }
  return Fold::apply(Fold::apply(chains[0], chains[1]), Fold::apply(chains[2], chains[3]));
}

/// Leaves the lanes to be folded.
template <class Fold, class T>
HWY_INLINE Vector<T> fold_to_vector(const T* values, Index width) {
  const Index rest = width % kLanes<T>;
  const Vector<T> folded = fold_vectors<Fold>(values, width / kLanes<T>, kLanes<T>, kLanes<T>);
  if (rest == 0) return folded;
  if (!kHasMaskedMemory && width > kLanes<T>) {
    const Vector<T> overlapping = Fold::apply(load(values + width - kLanes<T>), folded);
    return IfThenElse(FirstN(kFull<T>, kLanes<T> - rest), folded, overlapping);
  }
  const Vector<T> tail = Fold::apply(load_first(values + width - rest, rest), folded);
  return IfThenElse(FirstN(kFull<T>, rest), tail, folded);
}

template <class Fold, class T>
HWY_INLINE T fold_row(const T* values, Index width) {
  return fold_lanes<Fold>(kFull<T>, fold_to_vector<Fold>(values, width));
}

/// Folds the lanes of each of `kCount` vectors, in one step for each where alone it takes several.
/// With as many vectors as lanes, lane i gets all of vector i.
template <class Fold, Index kCount, class T>
HWY_INLINE Vector<T> fold_across(const T* vectors) {
  if constexpr (kCount == 1) {
    return load(vectors);
  } else {
    Vector<T> even;
    Vector<T> odd;
    deinterleave<T>(fold_across<Fold, kCount / 2>(vectors),
                    fold_across<Fold, kCount / 2>(vectors + kCount / 2 * kLanes<T>), even, odd);
    return Fold::apply(even, odd);
  }
}

/// Merges each lane in `used` into the total of the same number.
template <class Fold, class T>
HWY_INLINE void merge_some(typename Fold::Total* totals, Vector<T> parts, Range used) {
  T lanes[kLanes<T>];
  store(parts, lanes);
  if (used.size() == kLanes<T>) return Fold::merge_lanes(totals, lanes);
  for (Index i = used.first; i < used.last; ++i) {
    Fold::merge(totals[i], lanes[i]);
  }
}

template <class Fold, class T>
void fold_each_row(void* totals, const FoldBlock& block) {
  const auto [values, rows, width, pitch, position] = block;
  auto* const total = static_cast<typename Fold::Total*>(totals);
  const T* const first = static_cast<const T*>(values);
  Index row = 0;
  for (; width <= Fold::kShortRow * kLanes<T> && 2 * (rows - row) > kLanes<T>; row += kLanes<T>) {
    const Index count = std::min(rows - row, kLanes<T>);
    HWY_ALIGN T vectors[kLanes<T> * kLanes<T>];
    for (Index i = 0; i < kLanes<T>; ++i) {
      store(i < count ? fold_to_vector<Fold>(first + (row + i) * pitch, width) : splat<T>(0),
            vectors + i * kLanes<T>);
    }
    merge_some<Fold, T>(total + row, fold_across<Fold, kLanes<T>>(vectors), {0, count});
  }
  for (; row < rows; ++row) {
    Fold::merge(total[row], fold_row<Fold>(first + row * pitch, width));
  }
}

/// Folds `kVectors` whole vectors of each row.
template <class Fold, Index kVectors, class T>
HWY_INLINE void fold_panel(typename Fold::Total* totals, const T* values, Index rows, Index pitch) {
  Vector<T> folded[kVectors];
  GRAFT_UNROLL
  for (Index i = 0; i < kVectors; ++i) {
    folded[i] = load(values + i * kLanes<T>);
  }
  for (Index row = 1; row < rows; ++row) {
    GRAFT_UNROLL
    for (Index i = 0; i < kVectors; ++i) {
      folded[i] = Fold::apply(load_once(values + row * pitch + i * kLanes<T>), folded[i]);
    }
  }
  GRAFT_UNROLL
  for (Index i = 0; i < kVectors; ++i) {
    merge_some<Fold, T>(totals + i * kLanes<T>, folded[i], {0, kLanes<T>});
  }
}

template <class Fold, class T>
void fold_each_column(void* totals, const FoldBlock& block) {
  // Several cache lines of a row at a time, which a prefetcher takes for a stream.
  constexpr Index kPanel = 4;
  const auto [values, rows, width, pitch, position] = block;
  auto* const total = static_cast<typename Fold::Total*>(totals);
  const T* const first = static_cast<const T*>(values);
  if (width < kLanes<T>) {
    return merge_some<Fold, T>(total, fold_vectors<Fold>(first, rows, pitch, width), {0, width});
  }
  Index column = 0;
  for (; column + kPanel * kLanes<T> <= width; column += kPanel * kLanes<T>) {
    fold_panel<Fold, kPanel>(total + column, first + column, rows, pitch);
  }
  for (; column < width; column += kLanes<T>) {
    // The last vector steps back, since loading part of one is slow without masks.
    const Index start = std::min(column, width - kLanes<T>);
    merge_some<Fold, T>(total + start, fold_vectors<Fold>(first + start, rows, pitch, kLanes<T>),
                        {column - start, kLanes<T>});
  }
}

template <class Fold, class T>
inline constexpr FoldRoutines kFoldRoutines{fold_each_row<Fold, T>, fold_each_column<Fold, T>};

}  // namespace graft::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
