// Clears, copies or adds a box whose innermost elements lie 1 or 2 apart. Rows are short, so the
// vector is chosen to fit them, and a ragged end is covered by stepping back.
#pragma once

#include "simd/lanes.hpp"
#include "simd/stream_routines.hpp"

HWY_BEFORE_NAMESPACE();
namespace graft::native::HWY_NAMESPACE {

enum class Move { zero, copy, add, add_pairs };

/// Which operand's elements lie 2 apart.
enum class Spaced { neither, source, target };

/// Moves one vector's worth of elements in two steps, so that the last of a row can be worked out
/// before those that it overlaps are written. Spaced elements take two vectors, which share one
/// element so that neither goes past the end.
template <Move kMove, Spaced kSpaced, class D>
struct Mover {
  using T = TFromD<D>;
  static constexpr Index kWidth = MaxLanes(D());

  struct Result {
    Vec<D> low, high;
  };

  static HWY_INLINE Result work_out(const T* target, const T* source, Index partner, Index i) {
    const D d;
    if constexpr (kMove == Move::zero) {
      return {Zero(d), Zero(d)};
    } else if constexpr (kMove == Move::add_pairs) {
      const Vec<D> even = LoadU(d, source + i);
      const Vec<D> odd = LoadU(d, source + partner + i);
      const Result pairs = interleaved(even, odd);
      return {Add(LoadU(d, target + 2 * i), pairs.low),
              Add(LoadU(d, target + 2 * i + kWidth), pairs.high)};
    } else if constexpr (kSpaced == Spaced::target) {
      const Vec<D> low = LoadU(d, target + 2 * i);
      const Vec<D> high = LoadU(d, target + 2 * i + kWidth - 1);
      const Vec<D> values = LoadU(d, source + i);
      return {OddEven(low, Add(low, shuffled<0, 1, 2>(values))),
              OddEven(Add(high, shuffled<kWidth - 1, 1, 2>(values)), high)};
    } else {
      const Vec<D> values = read(source, i);
      return {kMove == Move::add ? Add(LoadU(d, target + i), values) : values, values};
    }
  }

  static HWY_INLINE void write(const Result& result, T* target, Index i) {
    if constexpr (kSpaced == Spaced::target) {
      StoreU(result.low, D(), target + 2 * i);
      StoreU(result.high, D(), target + 2 * i + kWidth - (kMove == Move::add_pairs ? 0 : 1));
    } else {
      StoreU(result.low, D(), target + i);
    }
  }

 private:
  /// Lane i gets lane (first + i * times) / over, counted round the vector.
  template <Index kFirst, Index kTimes, Index kOver>
  static HWY_INLINE Vec<D> shuffled(Vec<D> vector) {
    static constexpr auto kSources = [] {
      std::array<hwy::MakeSigned<T>, kWidth> sources{};
      for (Index i = 0; i < kWidth; ++i) {
        sources[i] = (kFirst + i * kTimes) / kOver % kWidth;
      }
      return sources;
    }();
    return TableLookupLanes(vector, SetTableIndices(D(), kSources.data()));
  }

  static HWY_INLINE Result interleaved(Vec<D> even, Vec<D> odd) {
    const D d;
    if constexpr (kWidth == kBlockLanes<T>) {
      return {InterleaveLower(d, even, odd), InterleaveUpper(d, even, odd)};
    } else if constexpr (kWidth == 2 * kBlockLanes<T>) {
      const Vec<D> lower = InterleaveLower(d, even, odd);
      const Vec<D> upper = InterleaveUpper(d, even, odd);
      return {ConcatLowerLower(d, upper, lower), ConcatUpperUpper(d, upper, lower)};
    } else {
      return {OddEven(shuffled<0, 1, 2>(odd), shuffled<0, 1, 2>(even)),
              OddEven(shuffled<kWidth, 1, 2>(odd), shuffled<kWidth, 1, 2>(even))};
    }
  }

  static HWY_INLINE Vec<D> read(const T* source, Index i) {
    const D d;
    if constexpr (kSpaced == Spaced::neither) {
      return LoadU(d, source + i);
    } else {
      return IfThenElse(FirstN(d, kWidth / 2), shuffled<0, 2, 1>(LoadU(d, source + 2 * i)),
                        shuffled<1, 2, 1>(LoadU(d, source + 2 * i + kWidth - 1)));
    }
  }
};

template <Move kMove, class T>
void sweep_elements(const Sweep& sweep, T* target, const T* source) {
  if constexpr (kMove == Move::add_pairs) {
    sweep_elements<Move::add>(sweep, target, source);
    return sweep_elements<Move::add>(sweep, target + 1, source + sweep.partner);
  }
  auto [planes, rows, along] = sweep.loops;
  if (along.extent < kBlockLanes<T>) std::swap(rows, along);
  for (Index plane = 0; plane < planes.extent; ++plane) {
    for (Index row = 0; row < rows.extent; ++row) {
      T* const to = target + plane * planes.target + row * rows.target;
      const T* const from = source + plane * planes.source + row * rows.source;
      for (Index i = 0; i < along.extent; ++i) {
        const T value = kMove == Move::zero ? 0 : from[i * along.source];
        to[i * along.target] = kMove == Move::add ? to[i * along.target] + value : value;
      }
    }
  }
}

/// Rows take `kVectors` each, or any number if that is 0. The shortest cannot afford a loop.
template <class Lanes, Index kVectors, class T>
void sweep_rows(const Sweep& sweep, T* target, const T* source) {
  const auto [planes, rows, along] = sweep.loops;
  const Index partner = sweep.partner;
  const Index last = along.extent - Lanes::kWidth;
  const Index whole = kVectors == 0 ? last : (kVectors - 1) * Lanes::kWidth;
  for (Index plane = 0; plane < planes.extent; ++plane) {
    for (Index row = 0; row < rows.extent; ++row) {
      T* const to = target + plane * planes.target + row * rows.target;
      const T* const from = source + plane * planes.source + row * rows.source;
      const auto tail = Lanes::work_out(to, from, partner, last);
      _Pragma("GCC unroll 2") for (Index i = 0; i < whole; i += Lanes::kWidth) {
        Lanes::write(Lanes::work_out(to, from, partner, i), to, i);
      }
      Lanes::write(tail, to, last);
    }
  }
}

template <Move kMove, Spaced kSpaced, class D, class T>
void sweep_vectors(const Sweep& sweep, T* target, const T* source) {
  using Lanes = Mover<kMove, kSpaced, D>;
  const Index width = sweep.loops.back().extent;
  if (width < Lanes::kWidth) {
    if constexpr (Lanes::kWidth > kBlockLanes<T>) {
      return sweep_vectors<kMove, kSpaced, Half<D>>(sweep, target, source);
    }
    return sweep_elements<kMove>(sweep, target, source);
  }
  if (width == Lanes::kWidth) return sweep_rows<Lanes, 1>(sweep, target, source);
  if (width <= 2 * Lanes::kWidth) return sweep_rows<Lanes, 2>(sweep, target, source);
  if constexpr (Lanes::kWidth == kLanes<T>) sweep_rows<Lanes, 0>(sweep, target, source);
}

template <Move kMove, class T>
void sweep_box(const Sweep& sweep, void* target, const void* source) {
  T* const to = static_cast<T*>(target);
  const T* const from = static_cast<const T*>(source);
  if constexpr (kLanes<T> > 1) {
    using D = ScalableTag<T>;
    const Sweep::Loop& along = sweep.loops.back();
    if constexpr (kMove != Move::add_pairs) {
      if (along.target == 1 && (kMove == Move::zero || along.source == 1)) {
        return sweep_vectors<kMove, Spaced::neither, D>(sweep, to, from);
      }
    }
    if constexpr (kMove == Move::copy || kMove == Move::add) {
      if (along.target == 1 && along.source == 2)
        return sweep_vectors<kMove, Spaced::source, D>(sweep, to, from);
    }
    if constexpr (kMove == Move::add || kMove == Move::add_pairs) {
      if (along.target == 2 && along.source == 1)
        return sweep_vectors<kMove, Spaced::target, D>(sweep, to, from);
    }
  }
  sweep_elements<kMove>(sweep, to, from);
}

}  // namespace graft::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
