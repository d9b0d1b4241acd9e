// Gathers along consecutive indices, a block at a time. The block's indices become offsets once,
// for all lines that share them. Neighbouring offsets, as in resizing or padding an image, are then
// picked from whole vectors in registers.
#pragma once

#include "loops/range.hpp"
#include "simd/ahead.hpp"
#include "simd/lanes.hpp"
#include "simd/stream_routines.hpp"

HWY_BEFORE_NAMESPACE();
namespace graft::native::HWY_NAMESPACE {

/// The row that an index picks. One before the first comes out beyond the last.
HWY_INLINE std::uint64_t row_of(Index index, Index rows) {
  return static_cast<std::uint64_t>(index < 0 ? index + rows : index);
}

class ColumnPicker {
 public:
  /// With a line of the table, its offsets and masks fit the first cache.
  static constexpr Index kBlock = 2048;

  static bool suits(const Picks& picks) {
    const Picks::Loop& inner = picks.inner;
    return inner.table == 0 && inner.indices == 1 && inner.picked == 1 &&
           inner.extent >= kMaxLanes && picks.rows > 0 &&
           picks.rows * std::abs(picks.row_stride) <= std::numeric_limits<std::int32_t>::max();
  }

  template <class I>
  HWY_NOINLINE void resolve(const Picks& picks, const I* HWY_RESTRICT indices, Index count) {
    const Index rows = picks.rows;
    const auto stride = static_cast<std::int32_t>(picks.row_stride);
    std::int32_t all_inside = -1;
    for (Index i = 0; i < count; ++i) {
      const std::uint64_t row = row_of(indices[i], rows);
      const std::int32_t inside = row < static_cast<std::uint64_t>(rows) ? -1 : 0;
      offsets_[i] = (static_cast<std::int32_t>(row) & inside) * stride;
      masks_[i] = inside;
      all_inside &= inside;
    }
    count_ = count;
    any_outside_ = all_inside == 0;
    windows_ = 0;
    if constexpr (kPermutes) {
      const bool is_shared = picks.outer.indices == 0 && picks.outer.extent > 1;
      if (is_shared && stride == 1 && !any_outside_ && count >= kLanes<Word>) place_windows(rows);
    }
  }

  /// `T` is unsigned and stands for any element of its size, so single ones move as bytes.
  template <class T>
  HWY_NOINLINE void pick(const T* from, T* to) const {
    constexpr bool kIsWord = std::is_same_v<T, Word>;
    if constexpr (kPermutes && kIsWord) {
      if (windows_ == 1) return permute<1>(from, to);
      if (windows_ == 2) return permute<2>(from, to);
      if (windows_ == 3) return permute<3>(from, to);
      if (windows_ == 4) return permute<4>(from, to);
    }
    const Index count = count_;
    _Pragma("GCC unroll 4") for (Index i = 0; i < count; ++i) {
      T element;
      std::memcpy(&element, from + offsets_[i], sizeof(T));
      if constexpr (!kIsWord) element &= static_cast<T>(masks_[i]);
      std::memcpy(to + i, &element, sizeof(T));
    }
    if constexpr (kIsWord) {
      for (Index i = 0; any_outside_ && i < count; i += kLanes<T>) {
        const Vector<T> mask = BitCast(kFull<T>, load_first(masks_ + i, count - i));
        store_first(And(load_first(to + i, count - i), mask), to + i, count - i);
      }
    }
  }

 private:
  /// An element of an offset's size.
  using Word = std::uint32_t;
  static constexpr bool kPermutes = kLooksUp<Word, 8>;

  /// The last vector steps back.
  Index column_of(Index vector) const {
    return std::min(vector * kLanes<Word>, count_ - kLanes<Word>);
  }

  /// Finds how many consecutive vectors of the table hold what any one vector picks, if few do.
  void place_windows(Index rows) {
    // More would take about as long as a load for each lane.
    constexpr Index kMostWindows = 4;
    const Index vectors = divide_up(count_, kLanes<Word>);
    Index windows = 1;
    for (Index i = 0; i < vectors; ++i) {
      const auto offsets = load(offsets_ + column_of(i));
      starts_[i] = GetLane(MinOfLanes(kFull<std::int32_t>, offsets));
      const Index span = GetLane(MaxOfLanes(kFull<std::int32_t>, offsets)) - starts_[i];
      windows = std::max(windows, span / kLanes<Word> + 1);
      if (windows > kMostWindows || windows * kLanes<Word> > rows) return;
    }
    for (Index i = 0; i < vectors; ++i) {
      starts_[i] = std::min(starts_[i], static_cast<std::int32_t>(rows - windows * kLanes<Word>));
    }
    windows_ = windows;
  }

  template <Index kWindows>
  HWY_INLINE void permute(const Word* from, Word* to) const {
    const Index last = count_ - kLanes<Word>;
    const std::int32_t* start = starts_;
    for (Index column = 0; column < last; column += kLanes<Word>) {
      store(picked_from<kWindows>(from, *start++, column), to + column);
    }
    store(picked_from<kWindows>(from, *start, last), to + last);
  }

  template <Index kWindows>
  HWY_INLINE Vector<Word> picked_from(const Word* table, std::int32_t start, Index column) const {
    fetch_ahead(table + start);
    const auto lanes = Sub(load(offsets_ + column), splat(start));
    const Vector<Word> bits = BitCast(kFull<Word>, lanes);
    Vector<Word> picked = look_up(table + start, bits);
    GRAFT_UNROLL
    for (Index first = kLanes<Word>; first < kWindows * kLanes<Word>; first += kLanes<Word>) {
      const auto is_later = Gt(lanes, splat(static_cast<std::int32_t>(first - 1)));
      picked = IfThenElse(RebindMask(kFull<Word>, is_later), look_up(table + start + first, bits),
                          picked);
    }
    return picked;
  }

  // NOLINTBEGIN(cppcoreguidelines-pro-type-member-init): `resolve` fills as much as is used.
  HWY_ALIGN std::int32_t offsets_[kBlock];
  HWY_ALIGN std::int32_t masks_[kBlock];
  std::int32_t starts_[kPermutes ? kBlock / kLanes<Word> : 1];
  // NOLINTEND(cppcoreguidelines-pro-type-member-init)
  Index count_ = 0, windows_ = 0;
  bool any_outside_ = false;
};

template <class T, class I>
HWY_NOINLINE void gather_columns(const Picks& picks, const T* table, const I* indices, T* picked) {
  const Picks::Loop outer = picks.outer;
  const Index width = picks.inner.extent;
  const Index block = even_size(width, ColumnPicker::kBlock);
  ColumnPicker picker;
  for (Index first = 0; first < width; first += block) {
    for (Index line = 0; line < outer.extent; ++line) {
      if (line == 0 || outer.indices != 0) {
        picker.resolve(picks, indices + line * outer.indices + first,
                       std::min(block, width - first));
      }
      picker.pick(table + line * outer.table, picked + line * outer.picked + first);
    }
  }
}

}  // namespace graft::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
