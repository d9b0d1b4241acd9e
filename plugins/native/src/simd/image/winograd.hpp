// Winograd's transforms. Each is one along a line, applied to the columns and then to the rows.
#pragma once

#include "simd/image/ender.hpp"
#include "simd/image_routines.hpp"

HWY_BEFORE_NAMESPACE();
namespace graft::native::HWY_NAMESPACE {

/// F(2, 3), which evaluates polynomials at 0, 1, -1 and infinity.
template <class T>
struct TwoResults {
  using V = Vector<T>;
  static constexpr Index kSide = 4;

  static HWY_INLINE void patch(const V* d, V* points) {
    points[0] = Sub(d[0], d[2]);
    points[1] = Add(d[2], d[1]);
    points[2] = Sub(d[2], d[1]);
    points[3] = Sub(d[3], d[1]);
  }

  static HWY_INLINE void filter(const V* g, V* points) {
    const V ends = Add(g[0], g[2]);
    points[0] = g[0];
    points[1] = Mul(Add(ends, g[1]), splat<T>(0.5));
    points[2] = Mul(Sub(ends, g[1]), splat<T>(0.5));
    points[3] = g[2];
  }

  static HWY_INLINE void result(const V* m, V* y) {
    y[0] = Add(Add(m[1], m[2]), m[0]);
    y[1] = Add(Sub(m[1], m[2]), m[3]);
  }

  static HWY_INLINE void slope(const V* dy, V* points) {
    points[0] = dy[0];
    points[1] = Add(dy[0], dy[1]);
    points[2] = Sub(dy[0], dy[1]);
    points[3] = dy[1];
  }

  static HWY_INLINE void tap(const V* m, V* dw) {
    const V even = Mul(Add(m[1], m[2]), splat<T>(0.5));
    dw[0] = Add(m[0], even);
    dw[1] = Mul(Sub(m[1], m[2]), splat<T>(0.5));
    dw[2] = Add(even, m[3]);
  }
};

/// F(4, 3), which evaluates them at 0, p, -p, q, -q and infinity.
template <class T>
struct FourResults {
  using V = Vector<T>;
  static constexpr Index kSide = 6;
  /// Nearly reciprocal points keep the coefficients near 1, which rounds less than 1 and 2 would.
  /// Their powers are exact.
  static constexpr T kP = 0.625, kQ = 1.5;
  static constexpr T kPP = kP * kP, kQQ = kQ * kQ;
  /// One over the product of a point's distances from the other finite ones.
  static constexpr T kAtZero = 1 / (kPP * kQQ);
  static constexpr T kAtP = 1 / (2 * kPP * (kPP - kQQ));
  static constexpr T kAtQ = 1 / (2 * kQQ * (kQQ - kPP));

  static HWY_INLINE void patch(const V* d, V* points) {
    points[0] = patch_end(d);
    pair(NegMulAdd(splat(kQQ), d[2], d[4]), kP, NegMulAdd(splat(kQQ), d[1], d[3]), points + 1);
    pair(NegMulAdd(splat(kPP), d[2], d[4]), kQ, NegMulAdd(splat(kPP), d[1], d[3]), points + 3);
    points[5] = patch_end(d + 1);
  }

  static HWY_INLINE void filter(const V* g, V* points) {
    points[0] = Mul(g[0], splat(kAtZero));
    filter_pair(g, kP, kAtP, points + 1);
    filter_pair(g, kQ, kAtQ, points + 3);
    points[5] = g[2];
  }

  static HWY_INLINE void result(const V* m, V* y) {
    const V p_even = Add(m[1], m[2]);
    const V p_odd = Sub(m[1], m[2]);
    const V q_even = Add(m[3], m[4]);
    const V q_odd = Sub(m[3], m[4]);
    y[0] = Add(Add(p_even, q_even), m[0]);
    y[1] = MulAdd(splat(kP), p_odd, Mul(splat(kQ), q_odd));
    y[2] = MulAdd(splat(kPP), p_even, Mul(splat(kQQ), q_even));
    y[3] = MulAdd(splat(kPP * kP), p_odd, MulAdd(splat(kQQ * kQ), q_odd, m[5]));
  }

  static HWY_INLINE void slope(const V* dy, V* points) {
    points[0] = dy[0];
    pair(MulAdd(splat(kPP), dy[2], dy[0]), kP, MulAdd(splat(kPP), dy[3], dy[1]), points + 1);
    pair(MulAdd(splat(kQQ), dy[2], dy[0]), kQ, MulAdd(splat(kQQ), dy[3], dy[1]), points + 3);
    points[5] = dy[3];
  }

  static HWY_INLINE void tap(const V* m, V* dw) {
    const V p_even = Mul(splat(kAtP), Add(m[1], m[2]));
    const V q_even = Mul(splat(kAtQ), Add(m[3], m[4]));
    dw[0] = MulAdd(splat(kAtZero), m[0], Add(p_even, q_even));
    dw[1] = MulAdd(splat(kP * kAtP), Sub(m[1], m[2]), Mul(splat(kQ * kAtQ), Sub(m[3], m[4])));
    dw[2] = MulAdd(splat(kPP), p_even, MulAdd(splat(kQQ), q_even, m[5]));
  }

 private:
  /// The values at a point and at its negative.
  static HWY_INLINE void pair(V even, T point, V odd, V* values) {
    values[0] = MulAdd(splat(point), odd, even);
    values[1] = NegMulAdd(splat(point), odd, even);
  }

  static HWY_INLINE V patch_end(const V* d) {
    return MulAdd(splat(kPP * kQQ), d[0], NegMulAdd(splat(kPP + kQQ), d[2], d[4]));
  }

  static HWY_INLINE void filter_pair(const V* g, T point, T scale, V* values) {
    const V even = MulAdd(splat(point * point * scale), g[2], Mul(splat(scale), g[0]));
    pair(even, point * scale, g[1], values);
  }
};

/// Takes a square of side `kFrom` to one of side `kTo`. Positions count row by row.
template <class T, Index kFrom, Index kTo, auto kAlongLine, class Source, class Target>
HWY_INLINE void transform_square(const Source& source, const Target& target) {
  Vector<T> rows[kTo][kFrom];
  GRAFT_UNROLL
  for (Index j = 0; j < kFrom; ++j) {
    Vector<T> column[kFrom];
    Vector<T> transformed[kTo];
    GRAFT_UNROLL
    for (Index i = 0; i < kFrom; ++i) {
      column[i] = source.read(i * kFrom + j);
    }
    kAlongLine(column, transformed);
    GRAFT_UNROLL
    for (Index i = 0; i < kTo; ++i) {
      rows[i][j] = transformed[i];
    }
  }
  GRAFT_UNROLL
  for (Index i = 0; i < kTo; ++i) {
    Vector<T> transformed[kTo];
    kAlongLine(rows[i], transformed);
    GRAFT_UNROLL
    for (Index j = 0; j < kTo; ++j) {
      target.write(i * kTo + j, transformed[j]);
    }
  }
}

/// A square whose vectors are evenly spaced. `T` is const for a source.
template <class T>
struct SpacedSquare {
  using Element = std::remove_const_t<T>;
  T* first;
  Index stride;

  HWY_INLINE Vector<Element> read(Index position) const {
    return load_once(first + position * stride);
  }
  HWY_INLINE void write(Index position, Vector<Element> vector) const {
    store(vector, first + position * stride);
  }
};

template <class T>
struct PatchSquare {
  const void* const* pixels;
  Index channel;

  HWY_INLINE Vector<T> read(Index position) const {
    return load_once(static_cast<const T*>(pixels[position]) + channel);
  }
};

template <class T>
struct ResultSquare {
  Vector<T> bias;
  const Ender<T>* ender;
  void* const* pixels;
  Index channel;

  HWY_INLINE void write(Index position, Vector<T> vector) const {
    T* const pixel = static_cast<T*>(pixels[position]);
    if (pixel) ender->end(Add(vector, bias), pixel + channel);
  }
};

template <class T, Index kFrom, Index kTo, auto kAlongLine>
void transform_pixels(void* points, Index point_stride, const void* const* pixels, Index first,
                      Index last) {
  for (Index next = first; next < last; next += kLanes<T>) {
    const Index channel = std::min(next, last - kLanes<T>);
    transform_square<T, kFrom, kTo, kAlongLine>(
        PatchSquare<T>{pixels, channel},
        SpacedSquare<T>{static_cast<T*>(points) + (channel - first), point_stride});
  }
}

template <class T, class Method>
void transform_taps(void* taps, Index tap_stride, const void* points, Index point_stride,
                    Index filters) {
  for (Index next = 0; next < filters; next += kLanes<T>) {
    const Index filter = std::min(next, filters - kLanes<T>);
    transform_square<T, Method::kSide, 3, Method::tap>(
        SpacedSquare<const T>{static_cast<const T*>(points) + filter, point_stride},
        SpacedSquare<T>{static_cast<T*>(taps) + filter, tap_stride});
  }
}

template <class T, class Method>
void transform_filters(void* points, Index point_stride, const void* taps, Index channels,
                       Index width, bool turned) {
  const T* const first = static_cast<const T*>(taps) + (turned ? 8 * width : 0);
  for (Index channel = 0; channel < channels; ++channel) {
    for (Index i = 0; i < width; i += kLanes<T>) {
      transform_square<T, 3, Method::kSide, Method::filter>(
          SpacedSquare<const T>{first + channel * 9 * width + i, turned ? -width : width},
          SpacedSquare<T>{static_cast<T*>(points) + channel * width + i, point_stride});
    }
  }
}

template <class T, class Method>
void transform_results(void* const* pixels, const void* points, Index point_stride, Index first,
                       Index last, const Ending& ending) {
  const Ender<T> ender(ending);
  for (Index next = first; next < last; next += kLanes<T>) {
    const Index filter = std::min(next, last - kLanes<T>);
    transform_square<T, Method::kSide, Method::kSide - 2, Method::result>(
        SpacedSquare<const T>{static_cast<const T*>(points) + filter, point_stride},
        ResultSquare<T>{ender.bias(filter), &ender, pixels, filter});
  }
}

template <class T, class Method>
inline constexpr WinogradRoutines kWinogradRoutines{
    Method::kSide,
    transform_pixels<T, Method::kSide, Method::kSide, Method::patch>,
    transform_filters<T, Method>,
    transform_results<T, Method>,
    transform_pixels<T, Method::kSide - 2, Method::kSide, Method::slope>,
    transform_taps<T, Method>};

}  // namespace graft::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
