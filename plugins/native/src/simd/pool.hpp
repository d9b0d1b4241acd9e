// Max pooling and its gradient, with one window in each lane.
#pragma once

#include "simd/lanes.hpp"

HWY_BEFORE_NAMESPACE();
namespace graft::native::HWY_NAMESPACE {

/// Reads and writes one element of each of `count` windows, which lie `stride` apart.
template <class T>
struct SingleTaps {
  static constexpr Index kWidth = 1;

  static HWY_INLINE void read(const T* x, Index stride, Index count, Vector<T>* taps) {
    taps[0] = load_strided(x, stride, count);
  }
  static HWY_INLINE void write(const Vector<T>* taps, T* dx, Index stride, Index count) {
    store_strided(taps[0], dx, stride, count);
  }
};

/// Likewise two neighbouring elements of windows that abut, which need no gather.
template <class T>
struct PairedTaps {
  static constexpr Index kWidth = 2;

  static HWY_INLINE void read(const T* x, Index /*stride*/, Index count, Vector<T>* taps) {
    const Index rest = 2 * count - kLanes<T>;
    const Vector<T> high = rest > 0 ? load_first(x + kLanes<T>, rest) : splat<T>(0);
    deinterleave<T>(load_first(x, 2 * count), high, taps[0], taps[1]);
  }
  static HWY_INLINE void write(const Vector<T>* taps, T* dx, Index /*stride*/, Index count) {
    if (count == kLanes<T>) return StoreInterleaved2(taps[0], taps[1], kFull<T>, dx);
    T pairs[2 * kLanes<T>];
    StoreInterleaved2(taps[0], taps[1], kFull<T>, pairs);
    store_first(load(pairs), dx, 2 * count);
    const Index rest = 2 * count - kLanes<T>;
    if (rest > 0) store_first(load(pairs + kLanes<T>), dx + kLanes<T>, rest);
  }
};

template <class Taps, class T>
HWY_INLINE void pool_windows(const PoolLines& job, const T* x, T* y, Index count) {
  Vector<T> best = splat(-kInfinity<T>);
  for (Index tap = 0; tap < job.tap_count; ++tap) {
    Vector<T> values[Taps::kWidth];
    Taps::read(x + job.taps[tap].x, job.window.x, count, values);
    GRAFT_UNROLL
    for (const Vector<T> value : values) {
      best = maximum(value, best);
    }
  }
  store_strided(best, y, job.window.y, count);
}

/// The number of a tap in each lane.
template <class T>
using Tap = hwy::MakeSigned<T>;

/// The number of each window's winning tap: the first NaN, or else the first of the largest.
template <class Taps, class T>
HWY_INLINE Vector<Tap<T>> winning_taps(const PoolLines& job, const T* x, Index count) {
  Vector<T> best = splat(-kInfinity<T>);
  Vector<Tap<T>> winner = splat<Tap<T>>(0);
  Vector<Tap<T>> number = winner;
  for (Index tap = 0; tap < job.tap_count; ++tap) {
    Vector<T> values[Taps::kWidth];
    Taps::read(x + job.taps[tap].x, job.window.x, count, values);
    GRAFT_UNROLL
    for (const Vector<T> value : values) {
      const auto loses = Or(Le(value, best), IsNaN(best));
      best = IfThenElse(loses, best, value);
      winner = IfThenElse(RebindMask(kFull<Tap<T>>, loses), winner, number);
      number = Add(number, splat<Tap<T>>(1));
    }
  }
  return winner;
}

template <class Taps, class T>
HWY_INLINE void route_gradient(const PoolLines& job, Vector<Tap<T>> winner, Vector<T> dy, T* dx,
                               Index count) {
  Vector<Tap<T>> number = splat<Tap<T>>(0);
  for (Index tap = 0; tap < job.tap_count; ++tap) {
    Vector<T> shares[Taps::kWidth];
    if (job.accumulates) Taps::read(dx + job.taps[tap].dx, job.window.dx, count, shares);
    GRAFT_UNROLL
    for (Vector<T>& share : shares) {
      const Vector<T> won = IfThenElseZero(RebindMask(kFull<T>, Eq(winner, number)), dy);
      share = job.accumulates ? Add(share, won) : won;
      number = Add(number, splat<Tap<T>>(1));
    }
    Taps::write(shares, dx + job.taps[tap].dx, job.window.dx, count);
  }
}

/// Both of the above for a window of four elements that overlaps no other, as a knockout, whose
/// comparisons need not wait for one another.
template <class Taps, class T>
HWY_INLINE void route_among_four(const PoolLines& job, const T* x, Vector<T> dy, T* dx,
                                 Index count) {
  const auto beats = [](Vector<T> first, Vector<T> second)
                         HWY_ATTR { return Or(Le(second, first), IsNaN(first)); };
  Vector<T> values[4];
  GRAFT_UNROLL
  for (Index i = 0; i < 4; i += Taps::kWidth) {
    Taps::read(x + job.taps[i / Taps::kWidth].x, job.window.x, count, values + i);
  }
  const auto top = beats(values[0], values[1]);
  const auto bottom = beats(values[2], values[3]);
  const auto last =
      beats(IfThenElse(top, values[0], values[1]), IfThenElse(bottom, values[2], values[3]));
  const Vector<T> to_top = IfThenElseZero(last, dy);
  const Vector<T> to_bottom = IfThenZeroElse(last, dy);
  const Vector<T> shares[4]{IfThenElseZero(top, to_top), IfThenZeroElse(top, to_top),
                            IfThenElseZero(bottom, to_bottom), IfThenZeroElse(bottom, to_bottom)};
  GRAFT_UNROLL
  for (Index i = 0; i < 4; i += Taps::kWidth) {
    Taps::write(shares + i, dx + job.taps[i / Taps::kWidth].dx, job.window.dx, count);
  }
}

/// The forward pass writes `y`; the gradient reads it as dy, and writes `dx`.
template <class Taps, bool kGradient, class T>
HWY_INLINE void pool_vector(const PoolLines& job, const PoolOperands& operands, Index line,
                            Index window, Index count) {
  const T* const x = static_cast<const T*>(operands.x) + line * job.line.x + window * job.window.x;
  T* const y = static_cast<T*>(operands.y) + line * job.line.y + window * job.window.y;
  if constexpr (kGradient) {
    T* const dx = static_cast<T*>(operands.dx) + line * job.line.dx + window * job.window.dx;
    const Vector<T> dy = load_strided(y, job.window.y, count);
    if (job.tap_count * Taps::kWidth == 4 && !job.accumulates) {
      route_among_four<Taps>(job, x, dy, dx, count);
    } else {
      route_gradient<Taps>(job, winning_taps<Taps>(job, x, count), dy, dx, count);
    }
  } else {
    pool_windows<Taps>(job, x, y, count);
  }
}

template <class Taps, bool kGradient, class T>
HWY_INLINE void pool_each_line(const PoolLines job, const PoolOperands operands) {
  if (job.length < kLanes<T>) {
    for (Index line = 0; line < job.lines; ++line) {
      pool_vector<Taps, kGradient, T>(job, operands, line, 0, job.length);
    }
    return;
  }
  // A ragged end is covered by stepping back, unless that would add a gradient twice.
  for (Index line = 0; line < job.lines; ++line) {
    for (Index i = 0; i < job.length; i += kLanes<T>) {
      if (job.accumulates) {
        pool_vector<Taps, kGradient, T>(job, operands, line, i,
                                        std::min(job.length - i, kLanes<T>));
      } else {
        const Index window = std::min(i, job.length - kLanes<T>);
        pool_vector<Taps, kGradient, T>(job, operands, line, window, kLanes<T>);
      }
    }
  }
}

/// In the forward pass, so many vectors share the cost of each tap.
inline constexpr Index kPoolVectors = 4;

/// Pools vectors that lie `apart`. Each has `count` windows, which lie `kStride` apart in x and
/// are consecutive in y.
template <Index kStride, bool kFetches, class T>
HWY_INLINE void pool_several(const PoolLines& job, const T* x, T* y, Index count,
                             PoolOffsets apart) {
  // Each window has few new lines of memory, too few at a time to hide their latency.
  constexpr Index kLinesAhead = 8;
  Vector<T> best[kPoolVectors];
  GRAFT_UNROLL
  for (Vector<T>& vector : best) {
    vector = splat(-kInfinity<T>);
  }
  for (Index tap = 0; tap < job.tap_count; ++tap) {
    GRAFT_UNROLL
    for (Index i = 0; i < kPoolVectors; ++i) {
      const T* const source = x + job.taps[tap].x + i * apart.x;
      if constexpr (kFetches) __builtin_prefetch(source + kLinesAhead * job.line.x);
      const bool is_whole = kStride == 1 && count == kLanes<T>;
      best[i] =
          maximum(is_whole ? load_once(source) : load_strided(source, kStride, count), best[i]);
    }
  }
  GRAFT_UNROLL
  for (Index i = 0; i < kPoolVectors; ++i) {
    store_first(best[i], y + i * apart.y, count);
  }
}

/// For long lines of consecutive windows, as the channels of an image may be.
template <class T>
HWY_INLINE void pool_along_lines(const PoolLines job, const T* x, T* y) {
  constexpr Index kWidth = kPoolVectors * kLanes<T>;
  for (Index line = 0; line < job.lines; ++line, x += job.line.x, y += job.line.y) {
    for (Index next = 0; next < job.length; next += kWidth) {
      const Index first = std::min(next, job.length - kWidth);
      pool_several<1, true>(job, x + first, y + first, kLanes<T>, {kLanes<T>, kLanes<T>, 0});
    }
  }
}

/// For other lines, of which each gives one vector. Ragged ends are covered by stepping back.
template <Index kStride, class T>
HWY_INLINE void pool_across_lines(const PoolLines job, const T* x, T* y) {
  for (Index next_line = 0; next_line < job.lines; next_line += kPoolVectors) {
    const Index line = std::min(next_line, job.lines - kPoolVectors);
    const T* const from = x + line * job.line.x;
    T* const to = y + line * job.line.y;
    if (job.length < kLanes<T>) {
      pool_several<kStride, false>(job, from, to, job.length, job.line);
      continue;
    }
    for (Index next = 0; next < job.length; next += kLanes<T>) {
      const Index first = std::min(next, job.length - kLanes<T>);
      pool_several<kStride, false>(job, from + first * kStride, to + first, kLanes<T>, job.line);
    }
  }
}

template <class Taps, bool kGradient, class T>
void pool_lines(const PoolLines& job, const PoolOperands& operands) {
  if constexpr (!kGradient && Taps::kWidth == 1) {
    const T* const x = static_cast<const T*>(operands.x);
    T* const y = static_cast<T*>(operands.y);
    if (job.window.x == 1 && job.window.y == 1 && job.length >= kPoolVectors * kLanes<T>) {
      return pool_along_lines(job, x, y);
    }
    if (kIsTuned<T> && job.window.y == 1 && job.lines >= kPoolVectors) {
      if (job.window.x == 1) return pool_across_lines<1>(job, x, y);
      if (job.window.x == 2) return pool_across_lines<2>(job, x, y);
    }
  }
  // A window of four elements is too little work to pay for loops and tests of strides, so it gets
  // a copy of the code in which those are constants.
  constexpr Index kTaps = 4 / Taps::kWidth;
  constexpr PoolOffsets kDense{Taps::kWidth, 1, kGradient ? Taps::kWidth : 0};
  if (job.tap_count != kTaps || job.window != kDense || job.accumulates) {
    return pool_each_line<Taps, kGradient, T>(job, operands);
  }
  PoolOffsets taps[kTaps];
  std::copy_n(job.taps, kTaps, taps);
  pool_each_line<Taps, kGradient, T>({job.lines, job.length, job.line, kDense, taps, kTaps, false},
                                     operands);
}

template <class Taps, class T>
inline constexpr PoolRoutines kPoolRoutines{pool_lines<Taps, false, T>, pool_lines<Taps, true, T>};

}  // namespace graft::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
