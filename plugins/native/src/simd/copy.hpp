// Strided copies of a plane: row by row, as a fill, or transposed in registers.
#pragma once

#include "simd/addresses.hpp"

HWY_BEFORE_NAMESPACE();
namespace graft::native::HWY_NAMESPACE {

/// `T` is unsigned and stands for any element of its size, so single ones move as bytes.
template <class T>
void copy_elements(const PlaneCopy copy, T* target, const T* source) {
  for (Index row = 0; row < copy.rows; ++row) {
    for (Index i = 0; i < copy.width; ++i) {
      std::memcpy(target + row * copy.target.row + i * copy.target.element,
                  source + row * copy.source.row + i * copy.source.element, sizeof(T));
    }
  }
}

/// For consecutive elements in the target, and ones kStride apart in the source, as the channels
/// of pixels are. The compiler vectorises a stride that it knows.
template <Index kStride, class T>
void copy_spaced(const PlaneCopy copy, T* target, const T* source) {
  for (Index row = 0; row < copy.rows; ++row) {
    T* HWY_RESTRICT const to = target + row * copy.target.row;
    const T* HWY_RESTRICT const from = source + row * copy.source.row;
    for (Index i = 0; i < copy.width; ++i) {
      std::memcpy(to + i, from + i * kStride, sizeof(T));
    }
  }
}

/// For consecutive elements in the target, and consecutive or repeated ones in the source.
template <bool kRepeats, class D, class T>
void copy_rows(D d, const PlaneCopy copy, T* target, const T* source) {
  constexpr Index kStep = MaxLanes(D());
  if (copy.width < kStep) {
    if constexpr (kStep > kBlockLanes<T>)
      return copy_rows<kRepeats>(Half<D>(), copy, target, source);
    return copy_elements(copy, target, source);
  }
  const Index last = copy.width - kStep;
  for (Index row = 0; row < copy.rows; ++row) {
    T* const to = target + row * copy.target.row;
    const T* const from = source + row * copy.source.row;
    T first;
    std::memcpy(&first, from, sizeof(T));
    const Vec<D> repeated = Set(d, first);
    _Pragma("GCC unroll 4") for (Index i = 0; i < last; i += kStep) {
      StoreU(kRepeats ? repeated : LoadU(d, from + i), d, to + i);
    }
    StoreU(kRepeats ? repeated : LoadU(d, from + last), d, to + last);
  }
}

/// Whether one instruction picks the even or the odd lanes of two vectors.
inline constexpr bool kPicksFromTwo = HWY_ARCH_X86 != 0 && HWY_TARGET <= HWY_AVX3;

/// Transposes a square of whole vectors, so that each line of the cache is read or written once.
template <class T>
HWY_INLINE void transpose_square(T* target, Index target_row, const T* source, Index source_row) {
  Vector<T> rows[kLanes<T>];
  Walk from(source, source_row);
  GRAFT_UNROLL
  for (Index i = 0; i < kLanes<T>; ++i) {
    rows[i] = load_once(from.at(i));
  }
  GRAFT_UNROLL
  for (Index round = 1; round < kLanes<T>; round *= 2) {
    Vector<T> mixed[kLanes<T>];
    GRAFT_UNROLL
    for (Index i = 0; i < kLanes<T> / 2; ++i) {
      deinterleave<T>(rows[2 * i], rows[2 * i + 1], mixed[i], mixed[i + kLanes<T> / 2]);
    }
    GRAFT_UNROLL
    for (Index i = 0; i < kLanes<T>; ++i) {
      rows[i] = mixed[i];
    }
  }
  Walk to(target, target_row);
  GRAFT_UNROLL
  for (Index i = 0; i < kLanes<T>; ++i) {
    store(rows[i], to.at(i));
  }
}

/// For consecutive elements in the target and consecutive rows in the source. Ragged ends are
/// covered by stepping back.
template <class D, class T>
void copy_transposed(D d, const PlaneCopy copy, T* target, const T* source) {
  constexpr Index kWidth = MaxLanes(D());
  constexpr Index kRows = kBlockLanes<T>;
  if (copy.width < kWidth || copy.rows < kRows) {
    if constexpr (kWidth > kRows) return copy_transposed(Half<D>(), copy, target, source);
    return copy_elements(copy, target, source);
  }

  Index offsets[kWidth];
  for (Index i = 0; i < kWidth; ++i) {
    offsets[i] = i * copy.source.element;
  }
  for (Index next_column = 0; next_column < copy.width; next_column += kWidth) {
    const Index column = std::min(next_column, copy.width - kWidth);
    Index next_row = 0;
    if constexpr (kPicksFromTwo && kWidth == kLanes<T>) {
      for (; next_row + kWidth <= copy.rows; next_row += kWidth) {
        transpose_square(target + next_row * copy.target.row + column, copy.target.row,
                         source + column * copy.source.element + next_row, copy.source.element);
      }
    }
    for (; next_row < copy.rows; next_row += kRows) {
      const Index row = std::min(next_row, copy.rows - kRows);
      Vec<D> rows[kRows];
      load_transposed(d, source + column * copy.source.element + row, offsets, rows);
      GRAFT_UNROLL
      for (Index i = 0; i < kRows; ++i) {
        StoreU(rows[i], d, target + (row + i) * copy.target.row + column);
      }
    }
  }
}

template <class T>
void copy_plane(const PlaneCopy& copy, void* target, const void* source) {
  T* const to = static_cast<T*>(target);
  const T* const from = static_cast<const T*>(source);
  if (copy.target.element == 1) {
    if (copy.source.element == 1) return copy_rows<false>(kFull<T>, copy, to, from);
    if (copy.source.element == 0) return copy_rows<true>(kFull<T>, copy, to, from);
    if (copy.source.element == -1) return copy_spaced<-1>(copy, to, from);
    if (copy.source.element == 2) return copy_spaced<2>(copy, to, from);
    if (copy.source.element == 3) return copy_spaced<3>(copy, to, from);
    if constexpr (sizeof(T) >= 4) {
      if (copy.source.row == 1) return copy_transposed(kFull<T>, copy, to, from);
    }
  } else if (copy.target.element == -1) {
    const Index last = copy.width - 1;
    const PlaneCopy mirrored{
        copy.rows, copy.width, {copy.target.row, 1}, {copy.source.row, -copy.source.element}};
    return copy_plane<T>(mirrored, to - last, from + last * copy.source.element);
  } else if (copy.target.row == 1) {
    const PlaneCopy turned{
        copy.width, copy.rows, {copy.target.element, 1}, {copy.source.element, copy.source.row}};
    return copy_plane<T>(turned, target, source);
  }
  copy_elements(copy, to, from);
}

}  // namespace graft::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
