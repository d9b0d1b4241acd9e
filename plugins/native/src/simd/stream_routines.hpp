// The innermost loops of what is bound by memory and not by arithmetic: BLAS but Gemm, sums over
// windows, Lrn, scans, indexing and sorting. Like Routines, there is a table for each instruction
// set.
#pragma once

#include <graft/capabilities/reduce.hpp>
#include <limits>

#include "simd/routines.hpp"

namespace graft::native {

/// On `count` consecutive elements. One that has a single operand ignores y.
using UpdateRoutine = void (*)(void* x, void* y, Index count, double alpha);
using MeasureRoutine = double (*)(const void* x, const void* y, Index count);

/// y = alpha * a x + beta * y, for at most kGemvRows consecutive elements of y.
struct GemvStrip {
  Index rows = 0, columns = 0;
  Index stride = 0;  ///< Of a, along the axis whose elements are not consecutive.
  double alpha = 1, beta = 0;
  const void* a = nullptr;
  const void* x = nullptr;
  void* y = nullptr;
};

/// Their sums fit the first cache, and a column of them is long enough to stream.
inline constexpr Index kGemvRows = 2048;

/// Three nested loops, outermost first, with their strides in a target and a source.
struct Sweep {
  struct Loop {
    Index extent, target, source;
  };
  std::array<Loop, 3> loops;
  /// For `add_pairs`: what goes after each element of the target lies this far after its source.
  Index partner;
};

/// At a stride of 2, it may read the elements in between, and write back what the target's hold.
using SweepRoutine = void (*)(const Sweep& sweep, void* target, const void* source);

/// Lrn on `rows` of `width` consecutive elements. Scratch holds two planes whose padding is zero.
struct LrnTile {
  Index rows, width, stride;
  Index pitch;          ///< From one row of a plane to the next.
  Index step;           ///< From one channel in a plane to the next.
  Index before, after;  ///< How many channels a window spans on each side.
  double scale, beta, bias;
};

struct LrnOperands {
  const void* x;
  const void* dy;  ///< Null for the forward pass.
  void* result;
  void* squares;
  void* shares;
};

/// The running total of a scan: a double for floats, else the element's own type.
using ScanTotal = std::uint64_t;

struct ScanRoutines {
  ScanTotal identity;
  /// Scans consecutive elements on from `carry`, and returns their own total. y may be null.
  ScanTotal (*row)(const void* x, void* y, Index count, ScanTotal carry);
  /// Scans each of `count` consecutive rows by itself.
  void (*rows)(const void* x, void* y, Index count, Index length);
  ScanTotal (*merge)(ScanTotal a, ScanTotal b);
  /// Scans down `width` neighbouring columns, at most kScanColumns.
  void (*columns)(const void* x, void* y, Index length, Index width, Index stride);
};

/// Their totals fit the first cache, and each row of them is a page or more to stream.
inline constexpr Index kScanColumns = 1024;

/// Two nested loops of Gather or Scatter.
struct Picks {
  struct Loop {
    Index extent, table, indices, picked;
  };
  Loop outer, inner;
  Index rows, row_stride;  ///< The table's extent and stride along the axis.
  Index first, last;       ///< A scatter skips the rows outside these.
};
using PickRoutine = void (*)(const Picks& picks, void* table, const void* indices, void* picked);

/// An element of a row that is being sorted. The least key comes first.
struct Ranked {
  std::int64_t key, position;
};

/// Goes along a row, and keeps the elements whose keys are at most `bound` until it has no room.
struct Sieve {
  Index length;
  bool descending;
  Ranked* kept;  ///< Has `room` and kSieveOverflow more, for the rest of a vector.
  Index room;
  Index next = 0, count = 0;
  std::int64_t bound = std::numeric_limits<std::int64_t>::max();
};
inline constexpr Index kSieveOverflow = 16;
using SiftRoutine = void (*)(const void* x, Sieve& sieve);

/// The routines for one of float32 and float64.
struct FloatStreams {
  UpdateRoutine axpy, scal, swap;
  MeasureRoutine dot;
  /// For more than the first cache holds. The second delivers fastest to loads of half a line.
  MeasureRoutine long_dot;
  MeasureRoutine asum, squares;
  void (*gemv_by_rows)(const GemvStrip& strip);
  void (*gemv_by_columns)(const GemvStrip& strip);
  SweepRoutine zero, copy, add, add_pairs;
  void (*lrn)(const LrnTile& tile, const LrnOperands& operands);
};

struct StreamRoutines {
  FloatStreams f32, f64;
  ScanRoutines (*scan)(Reduction reduction, DType dtype);
  PickRoutine (*gather)(DType dtype, DType indices);
  /// `table` is `updates`, or float64 for float32.
  PickRoutine (*scatter)(DType table, DType updates, DType indices);
  /// For floats, and integers of 64 bits.
  SiftRoutine (*sift)(DType dtype);
  /// Writes the positions in the order of the keys, or returns false if there are too many.
  bool (*sort_few)(const Ranked* items, Index count, std::int64_t* positions);

  const FloatStreams& floats(DType dtype) const { return dtype == DType::f32 ? f32 : f64; }
};

}  // namespace graft::native
