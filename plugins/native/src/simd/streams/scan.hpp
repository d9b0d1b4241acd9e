// Scans along a row and down columns. Floats are carried in float64, so error does not grow with
// the length.
#pragma once

#include "simd/elementwise.hpp"
#include "simd/stream_routines.hpp"

HWY_BEFORE_NAMESPACE();
namespace graft::native::HWY_NAMESPACE {

template <Reduction kReduction, class T>
class Scanner {
 public:
  static ScanRoutines routines() { return {packed(identity()), row, rows, merge, columns}; }

 private:
  static constexpr bool kIsFloat = std::is_floating_point_v<T>;
  using Total = std::conditional_t<kIsFloat, double, T>;
  using Limits = std::numeric_limits<Total>;
  using V = Vector<double>;
  static constexpr Index kWidth = kLanes<double>;

  static constexpr Total identity() {
    if (kReduction == Reduction::min) return kIsFloat ? Limits::infinity() : Limits::max();
    if (kReduction == Reduction::max) return kIsFloat ? -Limits::infinity() : Limits::min();
    return kReduction == Reduction::product ? Total{1} : -Total{0};  // 0 + -0 is not -0.
  }

  static ScanTotal packed(Total total) {
    ScanTotal bits = 0;
    std::memcpy(&bits, &total, sizeof(total));
    return bits;
  }

  static Total unpacked(ScanTotal bits) {
    Total total;
    std::memcpy(&total, &bits, sizeof(total));
    return total;
  }

  template <class Number>
  static HWY_INLINE Number apply(Number a, Number b) {
    // A short integer would be promoted to one that may not wrap.
    using Wrapping = std::common_type_t<Number, unsigned>;
    if constexpr (kReduction == Reduction::sum) return Wrapping(a) + Wrapping(b);
    if constexpr (kReduction == Reduction::product) return Wrapping(a) * Wrapping(b);
    if (kIsFloat && std::isnan(b)) return b;
    return kReduction == Reduction::min ? std::min(a, b) : std::max(a, b);
  }

  static HWY_INLINE V apply_lanes(V a, V b) {
    if (kReduction == Reduction::sum) return Add(a, b);
    if (kReduction == Reduction::product) return Mul(a, b);
    return kReduction == Reduction::min ? minimum(a, b) : maximum(a, b);
  }

  static HWY_INLINE void narrow(V values, T* y) {
    if constexpr (std::is_same_v<T, double>) {
      store(values, y);
    } else if constexpr (kWidth == 1) {
      *y = static_cast<T>(GetLane(values));  // Highway's scalar form would clamp an overflow.
    } else {
      const Rebind<T, ScalableTag<double>> half;
      StoreU(DemoteTo(half, values), half, y);
    }
  }

  /// Lane i gets lane i - shift, or lane 0.
  static HWY_INLINE V shifted(V values, std::int64_t shift) {
    const auto sources = Max(Iota(kFull<std::int64_t>, -shift), splat<std::int64_t>(0));
    return TableLookupLanes(values, IndicesFromVec(kFull<double>, sources));
  }

  static HWY_INLINE V scan_lanes(V values) {
    GRAFT_UNROLL
    for (Index shift = 1; shift < kWidth; shift *= 2) {
      values = IfThenElse(FirstN(kFull<double>, shift), values,
                          apply_lanes(shifted(values, shift), values));
    }
    return values;
  }

  static ScanTotal row(const void* source, void* target, Index count, ScanTotal carried) {
    const T* const x = static_cast<const T*>(source);
    T* const y = static_cast<T*>(target);
    const Total carry = unpacked(carried);
    Total total = identity();
    Index i = 0;
    if constexpr (kIsFloat) {
      const auto last = IndicesFromVec(kFull<double>, splat<std::int64_t>(kWidth - 1));
      V totals = splat(total);
      for (; i + kWidth <= count; i += kWidth) {
        const V scanned = scan_lanes(load_widened(x + i));
        if (y) narrow(apply_lanes(splat(carry), apply_lanes(totals, scanned)), y + i);
        totals = apply_lanes(totals, TableLookupLanes(scanned, last));
      }
      total = GetLane(totals);
    }
    for (; i < count; ++i) {
      total = apply<Total>(total, x[i]);
      if (y) y[i] = static_cast<T>(apply(carry, total));
    }
    return packed(total);
  }

  static void rows(const void* source, void* target, Index count, Index length) {
    // Shorter rows overlap each other in the pipeline, which beats a vector's shuffles, and are
    // accurate in their own precision.
    constexpr Index kShort = 64;
    for (Index first = 0; first < count * length; first += length) {
      const T* const x = static_cast<const T*>(source) + first;
      T* const y = static_cast<T*>(target) + first;
      if (kIsFloat && length >= kShort) {
        row(x, y, length, packed(identity()));
        continue;
      }
      auto total = static_cast<T>(identity());
      for (Index i = 0; i < length; ++i) {
        total = apply(total, x[i]);
        y[i] = total;
      }
    }
  }

  static ScanTotal merge(ScanTotal a, ScanTotal b) {
    return packed(apply(unpacked(a), unpacked(b)));
  }

  static void columns(const void* source, void* target, Index length, Index width, Index stride) {
    Total totals[kScanColumns];
    std::fill_n(totals, width, identity());
    for (Index row = 0; row < length; ++row) {
      const T* const x = static_cast<const T*>(source) + row * stride;
      T* const y = static_cast<T*>(target) + row * stride;
      Index i = 0;
      if constexpr (kIsFloat) {
        for (; i + kWidth <= width; i += kWidth) {
          const V values = apply_lanes(load(totals + i), load_widened(x + i));
          store(values, totals + i);
          narrow(values, y + i);
        }
      }
      // The compiler vectorises this for integers, of which Highway lacks some products.
      for (; i < width; ++i) {
        totals[i] = apply<Total>(totals[i], x[i]);
        y[i] = static_cast<T>(totals[i]);
      }
    }
  }
};

template <class T>
ScanRoutines scan_routines_for(Reduction reduction) {
  if (reduction == Reduction::min) return Scanner<Reduction::min, T>::routines();
  if (reduction == Reduction::max) return Scanner<Reduction::max, T>::routines();
  // Signed sums and products have the bits of unsigned ones.
  using Bits = std::conditional_t<std::is_integral_v<T>, hwy::UnsignedFromSize<sizeof(T)>, T>;
  return reduction == Reduction::sum ? Scanner<Reduction::sum, Bits>::routines()
                                     : Scanner<Reduction::product, Bits>::routines();
}

inline ScanRoutines scan_routines(Reduction reduction, DType dtype) {
  return visit_dtype(dtype, [&]<class T>(std::type_identity<T>) {
    if constexpr (std::is_arithmetic_v<T> && !std::is_same_v<T, bool>) {
      return scan_routines_for<T>(reduction);
    } else {
      return ScanRoutines{};
    }
  });
}

}  // namespace graft::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
