// The innermost loops of Reduce and softmax, which gather something about each row or column of a
// block. Like Routines, there is a table for each instruction set.
#pragma once

#include "simd/routines.hpp"

namespace graft::native {

/// `rows` by `width` values, whose rows start `pitch` apart. `position` is where they start on the
/// reduced axis.
struct FoldBlock {
  const void* values;
  Index rows, width, pitch, position;
};
using FoldRoutine = void (*)(void* totals, const FoldBlock& block);
struct FoldRoutines {
  FoldRoutine each_row, each_column;
};

/// The total of an argmin or an argmax.
template <class T>
struct Best {
  T value;
  Index position;
};

/// Softmax or a relative of it on one row of consecutive elements. Only gradients read `second`.
using RowRoutine = void (*)(void* result, const void* first, const void* second, Index length);

/// Their statistics fit the first cache, and each row of them is a page or more to stream.
inline constexpr Index kSoftmaxColumns = 1024;

/// What softmax notes of a block of columns: each one's largest element, and the sum of its powers.
/// Each has room for either float dtype.
struct alignas(64) ColumnNotes {
  std::array<std::byte, kSoftmaxColumns * sizeof(double)> most, sum;
};

/// One of the blocks of rows of some neighbouring columns: at least a vector of them, and at most
/// kSoftmaxColumns.
struct Columns {
  Index length, width;
  Index x_pitch, y_pitch;
  ColumnNotes* notes = nullptr;  ///< One for each block.
  Index block = 0, block_count = 1;
};
using ColumnsRoutine = void (*)(const Columns& columns, void* y, const void* x);

/// Every block is begun before any is finished.
struct ColumnsRoutines {
  ColumnsRoutine begin, finish;
};

/// The routines for one of float32 and float64.
struct RowRoutines {
  FoldRoutines sum;  ///< Its totals are doubles.
  FoldRoutines min, max, argmin, argmax;
  RowRoutine softmax, log_softmax, softmax_gradient, log_softmax_gradient;
  ColumnsRoutines softmax_columns, log_softmax_columns;
};

}  // namespace graft::native
