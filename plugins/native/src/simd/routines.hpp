// All that one instruction set provides: the innermost loops, behind untyped function pointers.
// The rest of the plugin plans and drives them, and is compiled once.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <graft/capabilities/opcode.hpp>
#include <limits>
#include <span>

namespace graft::native {

/// A count, or a position or stride in elements.
using Index = std::int64_t;

/// One instruction on `count` consecutive elements. `result` may be any of the arguments, and
/// arguments past the instruction's own are ignored.
using BlockLoop = void (*)(void* result, const void* a, const void* b, const void* c, Index count);

/// A copy of `rows` by `width` elements.
struct PlaneCopy {
  struct Strides {
    Index row, element;
  };
  Index rows, width;
  Strides target, source;
};
using CopyRoutine = void (*)(const PlaneCopy& copy, void* target, const void* source);

/// Offsets or strides in the operands of pooling. y stands for dy in the gradient.
struct PoolOffsets {
  Index x, y, dx;
  friend bool operator==(const PoolOffsets&, const PoolOffsets&) = default;
};

/// `lines` by `length` windows that all have the same taps. Vectors lie along the length.
struct PoolLines {
  Index lines, length;
  PoolOffsets line, window;
  const PoolOffsets* taps;
  Index tap_count;
  bool accumulates;  ///< Whether the gradient adds to dx, as it must where windows overlap.
};

struct PoolOperands {
  const void* x;
  void* y;
  void* dx;
};

using PoolRoutine = void (*)(const PoolLines& job, const PoolOperands& operands);
struct PoolRoutines {
  PoolRoutine forward, gradient;
};

/// One term of a sum of products: its offsets in a and b.
struct Step {
  Index a, b;
};

/// The offsets of a row or column in a, b and c. If they are those of a vector, only `count` lanes
/// matter, after the first `skip`.
struct Place {
  Index a, b, c;
  std::int32_t skip, count;
};

/// What tiles of vectors may do to complete sums, in this order, before they store them. A term
/// that is null is left out.
struct Ending {
  static constexpr double kUnbounded = std::numeric_limits<double>::infinity();

  const void* c = nullptr;         ///< The start of all of c.
  const void* row_bias = nullptr;  ///< One element for each row.
  /// One for each element of a row, which lies at the same offset in c.
  const void* column_bias = nullptr;
  const void* residual = nullptr;                 ///< Laid out like c.
  double least = -kUnbounded, most = kUnbounded;  ///< Results are clamped to these, NaN apart.
};

/// Rows of a matrix, from which wide tiles take b and pack it as they go.
struct Unpacked {
  const void* first;
  Index step;        ///< From row to row.
  Index tile_count;  ///< How many of a strip's first tiles do so. Their columns are consecutive.
};

/// A row of register tiles: c[row + column] = beta * c[row + column] + alpha * the sum over steps
/// of a[row + column + step] * b[column + step]. Results are stored one by one, so they may
/// overlap.
struct Strip {
  const void* a;
  const void* b;
  void* c;
  const Place* rows;
  const Place* columns;
  Index tile_count;
  const Step* steps;
  Index step_count;
  Index whole_steps;  ///< In a dot tile, the steps after these ignore their first `skip` lanes.
  Index skip;
  double alpha, beta;
  bool prefetches;  ///< Whether to ask early for what is added to the sums.
  Index c_lead;  ///< How far past each tile to claim the lines of c for writing. 0 is not at all.
  const Ending* ending;  ///< Null, unless alpha is 1 and beta is 0 or 1.
  Index first_row;       ///< Of all rows.
  /// Memory that later strips will read, which wide outer tiles fetch while they multiply: a line
  /// at each step, `pace` bytes after the last. Tiles start `tile_pace` apart. A pace of 0 is none.
  const std::byte* ahead;
  Index pace, tile_pace;
  bool fetches_in_bulk;  ///< Whether each step fetches as many lines as it reads of b.
  Unpacked unpacked;
  /// How far ahead of its reads an outer tile fetches b into the first cache. 0 is not at all.
  Index stream_lead;
};
using StripRoutine = void (*)(const Strip& strip);

/// Rows of `width` results that abut in c, and lie `pitch` apart in a. A strip's steps are
/// consecutive in a, and no more than the pitch. Neither length is over half a vector.
struct NarrowRows {
  Index count, width, pitch;
};

/// What the lanes of a tile's vectors stand for.
enum class Form {
  outer,     ///< A column is a vector of b, which single elements of a multiply.
  lanewise,  ///< A column is a vector of both a and b.
  dot,       ///< A step is a vector of both, and lanes are summed at the end.
};

inline constexpr Index kMaxLanes = 16;
inline constexpr Index kMaxTileRows = 10;
inline constexpr Index kMaxTileColumns = 4;

/// Whether an outer tile has slots to spare, in which to fetch ahead or to pack.
constexpr bool is_wide_tile(Index rows, Index columns) { return columns > 1 && rows > 2; }

/// Routines by their tile's columns and rows, each less one. Null where registers would run out.
using TileFamily = std::array<std::array<StripRoutine, kMaxTileRows>, kMaxTileColumns>;

/// Gathers source[step + lane] into panels laid out as [step][vector][lane].
struct Panels {
  const Index* lanes;  ///< Vector by vector. Even those of unused lanes lie within the source.
  const Index* used;   ///< For each vector, how many of its first lanes include all that matter.
  Index vector_count;
  const Index* steps;
  Index step_count;
  Index panel_vectors;
  Index panel_stride;
};

struct ChainJob;
struct LinkForm;
using ChainRoutine = void (*)(const ChainJob& job);

/// Faster loops for common cases, on wide vectors. Each is null where the general one has to do.
struct WideLoops {
  BlockLoop (*cast)(DType from, DType to);
  BlockLoop (*integer)(Opcode opcode, DType dtype);
  /// `loop`, but each argument whose bit is set in `singles` is one element that stands for all.
  BlockLoop (*with_singles)(BlockLoop loop, unsigned singles);
  /// One loop for a costly function of what the arithmetic of `inner` gives, on its arguments.
  BlockLoop (*composed)(Opcode function, BlockLoop inner);
  /// round(a / b) + c in float32, with singles for b and c, cast to this dtype.
  BlockLoop (*quantise)(DType to);
  /// For a Map program whose values all have this float dtype.
  ChainRoutine (*chain)(DType dtype);
  /// For a float32 chain of just these links.
  ChainRoutine (*known_chain)(std::span<const LinkForm> forms);
};

struct RowRoutines;

/// The routines for one of float32 and float64.
struct FloatRoutines {
  Index bytes, lanes;
  bool masks;    ///< Whether a part of a vector loads as fast as a whole one.
  bool streams;  ///< Whether tiles heed a strip's `stream_lead`.

  /// Null for an opcode that has no vector form.
  BlockLoop (*instruction)(Opcode opcode);
  BlockLoop multiply_add, relu, sigmoid_gradient, tanh_gradient, relu_gradient;

  const RowRoutines* row_loops;

  PoolRoutines pool;
  PoolRoutines pool_pairs;  ///< For windows two elements wide that abut. A tap is a pair.

  std::array<TileFamily, 3> tiles;  ///< By form.
  /// In place of all tiles of a strip, whose b is packed. Null if not worth its code.
  void (*multiply_narrow)(const Strip& strip, const NarrowRows& rows);
  void (*pack)(const Panels& panels, void* target, const void* source);

  StripRoutine tile(Form form, Index rows, Index columns) const {
    return tiles[static_cast<std::size_t>(form)][columns - 1][rows - 1];
  }
  /// The most rows, up to `limit`, that a tile with these columns can have. 0 if there is none.
  Index tile_height(Form form, Index columns, Index limit = kMaxTileRows) const {
    Index rows = limit < kMaxTileRows ? limit : kMaxTileRows;
    while (rows > 0 && tile(form, rows, columns) == nullptr) {
      --rows;
    }
    return rows;
  }
  /// The most columns that an outer tile with these rows can have.
  Index tile_width(Index rows) const {
    Index columns = kMaxTileColumns;
    while (tile(Form::outer, rows, columns) == nullptr) {
      --columns;
    }
    return columns;
  }
};

struct ImageRoutines;
struct IntegerRoutines;
struct StreamRoutines;

struct Routines {
  FloatRoutines f32, f64;
  WideLoops wide;
  std::array<CopyRoutine, 4> copy;  ///< For elements of 1, 2, 4 and 8 bytes.
  const StreamRoutines* streams;
  const ImageRoutines* images;
  const IntegerRoutines& (*integers)();  ///< The best for this CPU.
};

/// Each is target.cpp, compiled for that instruction set if the architecture has it.
extern const Routines kAvx512Routines, kAvx2Routines, kSse4Routines, kNeonRoutines, kScalarRoutines;

}  // namespace graft::native
