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

template <class Taps, class T>
void pool_lines(const PoolLines& lines, const void* x, void* y) {
  const PoolLines job = lines;
  for (Index line = 0; line < job.lines; ++line) {
    for (Index i = 0; i < job.length; i += kLanes<T>) {
      const T* const from = static_cast<const T*>(x) + line * job.line.x + i * job.window.x;
      T* const to = static_cast<T*>(y) + line * job.line.y + i * job.window.y;
      pool_windows<Taps>(job, from, to, std::min(job.length - i, kLanes<T>));
    }
  }
}

template <class Taps, class T>
void pool_gradient_lines(const PoolLines& lines, const void* x, const void* dy, void* dx) {
  const PoolLines job = lines;
  for (Index line = 0; line < job.lines; ++line) {
    for (Index i = 0; i < job.length; i += kLanes<T>) {
      const Index count = std::min(job.length - i, kLanes<T>);
      const T* const from = static_cast<const T*>(x) + line * job.line.x + i * job.window.x;
      const T* const slope = static_cast<const T*>(dy) + line * job.line.y + i * job.window.y;
      T* const to = static_cast<T*>(dx) + line * job.line.dx + i * job.window.dx;
      route_gradient<Taps>(job, winning_taps<Taps>(job, from, count),
                           load_strided(slope, job.window.y, count), to, count);
    }
  }
}

template <class Taps, class T>
inline constexpr PoolRoutines kPoolRoutines{pool_lines<Taps, T>, pool_gradient_lines<Taps, T>};

}  // namespace graft::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
