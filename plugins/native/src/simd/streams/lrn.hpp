// Lrn and its gradient. Squares go to a padded plane, so a window is a few loads a step apart,
// whether vectors lie along the channels or across them.
#pragma once

#include "simd/elementary.hpp"
#include "simd/stream_routines.hpp"

HWY_BEFORE_NAMESPACE();
namespace graft::native::HWY_NAMESPACE {

/// base^-beta
template <class T>
HWY_INLINE Vector<T> inverse_power(Vector<T> base, T beta) {
  if (beta == T{0.75}) {
    const Vector<T> root = Sqrt(base);
    return Div(splat<T>(1), Mul(root, Sqrt(root)));
  }
  if (beta == 0) return splat<T>(1);
  return Elementary<T>::exp(Mul(splat(-beta), Elementary<T>::log(base)));
}

/// Each sum is made afresh: one that slid along would keep the error of a large value, or a NaN.
template <class T>
HWY_INLINE Vector<T> window_sum(const T* centre, Index step, Index before, Index after) {
  Vector<T> sum = load(centre - before * step);
  for (Index channel = 1 - before; channel <= after; ++channel) {
    sum = Add(sum, load(centre + channel * step));
  }
  return sum;
}

enum class LrnPass {
  square,
  normalise,  ///< y = x * base^-beta
  share,      ///< dx = dy * base^-beta, and shares = dx * x / base
  collect,    ///< dx -= 2 * beta * scale * x * the shares of the windows that hold x
};

template <LrnPass kPass, class T>
HWY_INLINE void lrn_lanes(const LrnTile& tile, const LrnOperands& operands, Index at,
                          Index in_plane, Index count) {
  const Vector<T> x = load_first(static_cast<const T*>(operands.x) + at, count);
  T* const result = static_cast<T*>(operands.result) + at;
  T* const square = static_cast<T*>(operands.squares) + in_plane;
  T* const share = static_cast<T*>(operands.shares) + in_plane;
  if constexpr (kPass == LrnPass::square) {
    store(Mul(x, x), square);
  } else if constexpr (kPass == LrnPass::collect) {
    const Vector<T> sum = window_sum(share, tile.step, tile.after, tile.before);
    const Vector<T> factor = Mul(x, splat(static_cast<T>(2 * tile.beta * tile.scale)));
    store_first(NegMulAdd(factor, sum, load_first(result, count)), result, count);
  } else {
    const Vector<T> sum = window_sum(square, tile.step, tile.before, tile.after);
    const Vector<T> base =
        MulAdd(sum, splat(static_cast<T>(tile.scale)), splat(static_cast<T>(tile.bias)));
    const Vector<T> factor = inverse_power(base, static_cast<T>(tile.beta));
    if constexpr (kPass == LrnPass::normalise) {
      store_first(Mul(x, factor), result, count);
    } else {
      const Vector<T> direct =
          Mul(load_first(static_cast<const T*>(operands.dy) + at, count), factor);
      store_first(direct, result, count);
      store(IfThenElseZero(FirstN(kFull<T>, count), Div(Mul(direct, x), base)), share);
    }
  }
}

template <LrnPass kPass, class T>
void lrn_pass(const LrnTile tile, const LrnOperands operands) {
  for (Index row = 0; row < tile.rows; ++row) {
    for (Index i = 0; i < tile.width; i += kLanes<T>) {
      lrn_lanes<kPass, T>(tile, operands, row * tile.stride + i, row * tile.pitch + i,
                          std::min(tile.width - i, kLanes<T>));
    }
  }
}

template <class T>
void lrn_tile(const LrnTile& tile, const LrnOperands& operands) {
  lrn_pass<LrnPass::square, T>(tile, operands);
  if (!operands.dy) return lrn_pass<LrnPass::normalise, T>(tile, operands);
  lrn_pass<LrnPass::share, T>(tile, operands);
  lrn_pass<LrnPass::collect, T>(tile, operands);
}

}  // namespace graft::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
