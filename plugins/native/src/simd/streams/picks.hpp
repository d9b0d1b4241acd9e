// Gather and Scatter: a row at a time where its elements share an index, else one by one, which a
// CPU's gather instruction does no faster.
#pragma once

#include "simd/streams/columns.hpp"

HWY_BEFORE_NAMESPACE();
namespace graft::native::HWY_NAMESPACE {

HWY_INLINE bool picks_rows(const Picks::Loop& loop) {
  return loop.indices == 0 && loop.table == 1 && loop.picked == 1;
}

/// Any element of a size, as bytes that may alias it.
template <std::size_t kSize>
using Bytes = std::array<std::byte, kSize>;

/// How many of at most `count` lines pick consecutive rows of the table, from one that is in it.
template <class I>
HWY_INLINE Index run_length(const Picks& picks, const I* index, Index count) {
  const std::uint64_t first = row_of(*index, picks.rows);
  const Index most = std::min(count, picks.rows - static_cast<Index>(first));
  Index run = 1;
  while (run < most && row_of(index[run * picks.outer.indices], picks.rows) == first + run) {
    ++run;
  }
  return run;
}

template <class T, class I>
void gather(const Picks& picks, void* table, const void* indices, void* picked) {
  using Bits = hwy::UnsignedFromSize<sizeof(T)>;
  if (ColumnPicker::suits(picks)) {
    return gather_columns(picks, static_cast<const Bits*>(table), static_cast<const I*>(indices),
                          static_cast<Bits*>(picked));
  }
  const auto [outer, inner, rows, row_stride, first, last] = picks;
  const auto limit = static_cast<std::uint64_t>(rows);
  const bool rows_abut =
      outer.table == 0 && outer.picked == inner.extent && row_stride == inner.extent;
  for (Index line = 0; line < outer.extent; ++line) {
    const T* const from = static_cast<const T*>(table) + line * outer.table;
    const I* const index = static_cast<const I*>(indices) + line * outer.indices;
    T* const to = static_cast<T*>(picked) + line * outer.picked;
    if (picks_rows(inner) && row_of(*index, rows) < limit) {
      const auto row = static_cast<Index>(row_of(*index, rows));
      const Index run = rows_abut ? run_length(picks, index, outer.extent - line) : 1;
      std::memcpy(to, from + row * row_stride, run * inner.extent * sizeof(T));
      line += run - 1;
      continue;
    }
    for (Index i = 0; i < inner.extent; ++i) {
      const std::uint64_t row = row_of(index[i * inner.indices], rows);
      if (HWY_LIKELY(row < limit)) {
        to[i * inner.picked] = from[static_cast<Index>(row) * row_stride + i * inner.table];
      } else {
        to[i * inner.picked] = T{};
      }
    }
  }
}

/// The compiler vectorises this, whatever the two types.
template <class Sum, class T>
HWY_INLINE void add_row(Sum* HWY_RESTRICT to, const T* HWY_RESTRICT from, Index count) {
  for (Index i = 0; i < count; ++i) {
    to[i] += from[i];
  }
}

template <class Sum, class T, class I>
void scatter(const Picks& picks, void* table, const void* indices, void* picked) {
  const auto [outer, inner, rows, row_stride, first, last] = picks;
  const auto owned = static_cast<std::uint64_t>(last - first);
  for (Index line = 0; line < outer.extent; ++line) {
    Sum* const to = static_cast<Sum*>(table) + first * row_stride + line * outer.table;
    const I* const index = static_cast<const I*>(indices) + line * outer.indices;
    const T* const from = static_cast<const T*>(picked) + line * outer.picked;
    if (picks_rows(inner)) {
      const std::uint64_t row = row_of(*index, rows) - first;
      if (row < owned) add_row(to + static_cast<Index>(row) * row_stride, from, inner.extent);
      continue;
    }
    for (Index i = 0; i < inner.extent; ++i) {
      const std::uint64_t row = row_of(index[i * inner.indices], rows) - first;
      if (row < owned)
        to[static_cast<Index>(row) * row_stride + i * inner.table] += from[i * inner.picked];
    }
  }
}

template <class I>
PickRoutine gather_by(DType dtype) {
  return visit_dtype(dtype, []<class T>(std::type_identity<T>) -> PickRoutine {
    return gather<Bytes<sizeof(T)>, I>;
  });
}

template <class I>
PickRoutine scatter_by(DType table, DType updates) {
  if (table != updates) return scatter<double, float, I>;
  return visit_dtype(table, []<class T>(std::type_identity<T>) -> PickRoutine {
    // Signed sums have the bits of unsigned ones, which may wrap.
    using Bits =
        std::conditional_t<std::is_floating_point_v<T>, T, hwy::UnsignedFromSize<sizeof(T)>>;
    return scatter<Bits, Bits, I>;
  });
}

inline PickRoutine gather_routine(DType dtype, DType indices) {
  return indices == DType::i32 ? gather_by<std::int32_t>(dtype) : gather_by<std::int64_t>(dtype);
}

inline PickRoutine scatter_routine(DType table, DType updates, DType indices) {
  return indices == DType::i32 ? scatter_by<std::int32_t>(table, updates)
                               : scatter_by<std::int64_t>(table, updates);
}

}  // namespace graft::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
