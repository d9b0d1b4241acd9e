// The implicit GEMM. A group computes one tile of the result. It copies a slice of each factor into
// shared memory, padding included, and each item multiplies from there into sums in its registers.
// The offsets of rows, columns and terms are worked out once for the group, and shared too.
#include "kernels/tiles.hpp"

#include <fmt/core.h>

#include "language/arithmetic.hpp"

namespace graft::kernel_source {
namespace {

// 4 x 4 sums give 16 multiplications for 8 reads of shared memory, in about 40 registers.
constexpr std::int64_t kItemSide = 4;
constexpr std::int64_t kTileColumns = Target::kSmallestGroupSize;
// Two float64 slices of this depth take 16 KB, half the shared memory that every device has.
constexpr std::int64_t kSliceTerms = 16;

// The extra element in each row of a slice spreads its columns over the memory banks.
constexpr std::string_view kFindTile = R"(
  SHARED Real left_slice[SLICE_TERMS][TILE_ROWS + 1];
  SHARED Real right_slice[SLICE_TERMS][TILE_COLUMNS + 1];
  SHARED Row rows[TILE_ROWS];
  SHARED Column columns[TILE_COLUMNS];
  SHARED Term terms[GROUP_SIZE];
  const Index band = QUOTIENT((Index)GROUP_ID, column_tiles);
  const Index sheet = QUOTIENT(band, row_tiles);
  const Index part = QUOTIENT(sheet, matrix_count);
  const Index first_column = ((Index)GROUP_ID - band * column_tiles) * TILE_COLUMNS;
  const Index first_row = (band - sheet * row_tiles) * TILE_ROWS;
  const Matrix matrix = AT(Matrix, sheet - part * matrix_count);
  // Past an edge, the tile repeats the last row or column, and never stores it.
  if (LOCAL_ID < TILE_ROWS) rows[LOCAL_ID] = AT(Row, lesser(first_row + LOCAL_ID, Row_count - 1));
  if (LOCAL_ID < TILE_COLUMNS) {
    columns[LOCAL_ID] = AT(Column, lesser(first_column + LOCAL_ID, Column_count - 1));
  }
  const int own_row = stores_down ? LOCAL_ID % ITEMS_DOWN : LOCAL_ID / ITEMS_ACROSS;
  const int own_column = stores_down ? LOCAL_ID / ITEMS_DOWN : LOCAL_ID % ITEMS_ACROSS;
)";

constexpr std::string_view kMultiply = R"(
  Real sums[ITEM_ROWS][ITEM_COLUMNS];
  FOR_EACH_SUM(r, c) sums[r][c] = 0;
  const Index first = part * part_length;
  const Index length = lesser(part_length, Term_count - first);
  Index done = 0;
  do {
    const int listed = done % GROUP_SIZE;
    const Index own_term = done + LOCAL_ID;
    if (listed == 0 && own_term < length) terms[LOCAL_ID] = AT(Term, first + own_term);
    BARRIER;
    UNROLL for (int round = 0; round < TILE_ROWS * SLICE_TERMS / GROUP_SIZE; ++round) {
      const int slot = round * GROUP_SIZE + LOCAL_ID;
      const int t = left_runs_along_terms ? slot % SLICE_TERMS : slot / TILE_ROWS;
      const int r = left_runs_along_terms ? slot / SLICE_TERMS : slot % TILE_ROWS;
      left_slice[t][r] =
          done + t < length ? WIDEN(left[matrix.left + rows[r].left + terms[listed + t].left]) : 0;
    }
    UNROLL for (int round = 0; round < TILE_COLUMNS * SLICE_TERMS / GROUP_SIZE; ++round) {
      const int slot = round * GROUP_SIZE + LOCAL_ID;
      const int t = right_runs_along_terms ? slot % SLICE_TERMS : slot / TILE_COLUMNS;
      const int c = right_runs_along_terms ? slot / SLICE_TERMS : slot % TILE_COLUMNS;
      const bool exists = done + t < length && IS_INSIDE(columns[c], terms[listed + t]);
      right_slice[t][c] =
          exists ? WIDEN(right[matrix.right + columns[c].right + terms[listed + t].right]) : 0;
    }
    BARRIER;
    UNROLL for (int t = 0; t < SLICE_TERMS; ++t) {
      FOR_EACH_SUM(r, c) {
        sums[r][c] +=
            left_slice[t][own_row + r * ITEMS_DOWN] * right_slice[t][own_column + c * ITEMS_ACROSS];
      }
    }
    done += SLICE_TERMS;
  } while (done < length);
)";

constexpr std::string_view kStore = R"(
  FOR_EACH_SUM(r, c) {
    const int row = own_row + r * ITEMS_DOWN;
    const int column = own_column + c * ITEMS_ACROSS;
    if (first_row + row < Row_count && first_column + column < Column_count) {
      STORE(result[OFFSET(result) + part * part_step], sums[r][c])
    }
  }
)";

constexpr std::string_view kDeclarations = R"(
#define ITEMS_ACROSS (TILE_COLUMNS / ITEM_COLUMNS)
#define ITEMS_DOWN (GROUP_SIZE / ITEMS_ACROSS)
#define TILE_ROWS (ITEMS_DOWN * ITEM_ROWS)
#define OFFSET(stream) (matrix.stream + rows[row].stream + columns[column].stream)
#define FOR_EACH_SUM(r, c) \
  UNROLL for (int r = 0; r < ITEM_ROWS; ++r) UNROLL for (int c = 0; c < ITEM_COLUMNS; ++c)
)";

struct Tiling {
  std::int64_t item_rows, row_tiles, column_tiles;

  Tiling(const Target& target, const Contraction& contraction) {
    const std::int64_t items_down = target.group_size / (kTileColumns / kItemSide);
    const std::int64_t rows = contraction.rows.size();
    // A layer with few filters would leave most of a tall tile empty.
    item_rows = rows <= 2 * items_down ? 1 : kItemSide;
    row_tiles = divided_up(rows, items_down * item_rows);
    column_tiles = divided_up(contraction.columns.size(), kTileColumns);
  }
};

/// Whether neighbouring items should take neighbouring points of `a` rather than of `b`.
std::int64_t runs_along(const std::string& stream, const Space& a, const Space& b) {
  return a.axes[0].distance(stream) < b.axes[0].distance(stream) ? 1 : 0;
}

/// Returns the streams of the result's shape.
std::vector<std::string> write_epilogue(KernelWriter& writer, const Contraction& contraction,
                                        const Expression& epilogue) {
  Streams streams = epilogue.streams(contraction.result.shape);
  streams.erase(input_name(0));
  streams["result"] = {};
  for (std::size_t i = 1; i < epilogue.inputs.size(); ++i) {
    writer.reads(input_name(i), epilogue.inputs[i]);
  }
  const std::string statements =
      program_text(writer, epilogue.program, [&](const std::string& stream) {
        if (stream != input_name(0)) return element_text(stream, "OFFSET(" + stream + ")");
        return cast_text(arithmetic_dtype(contraction.left.dtype), epilogue.inputs[0].dtype, "sum");
      });
  writer.define("STORE(element, sum)",
                fmt::format("\n{}    element = {};", statements, output_text(epilogue.program, 0)));
  return names_of(streams);
}

void write_walks(KernelWriter& writer, const Contraction& contraction,
                 const std::vector<std::string>& result_streams) {
  const auto with_results = [&](std::vector<std::string> streams) {
    streams.insert(streams.end(), result_streams.begin(), result_streams.end());
    return streams;
  };
  writer.walk("Matrix", contraction.matrices, with_results({"left", "right"}));
  writer.walk("Row", contraction.rows, with_results({"left"}));
  writer.walk("Column", contraction.columns, with_results(with_window({"right"})));
  writer.walk("Term", contraction.terms, with_window({"left", "right"}));
  write_bounds(writer, contraction.window);
  writer.number("left_runs_along_terms", runs_along("left", contraction.terms, contraction.rows));
  writer.number("right_runs_along_terms",
                runs_along("right", contraction.terms, contraction.columns));
  writer.number("stores_down", runs_along("result", contraction.rows, contraction.columns));
}

}  // namespace

std::int64_t tile_count(const Target& target, const Contraction& contraction) {
  const Tiling tiling(target, contraction);
  return contraction.matrices.size() * tiling.row_tiles * tiling.column_tiles;
}

void plan_tiles(Planner& planner, const Contraction& contraction, const Expression& epilogue,
                std::int64_t parts) {
  const Tiling tiling(planner.target, contraction);
  KernelWriter writer(planner, "product");
  writer.computes_on(contraction.left.dtype);
  writer.reads("left", contraction.left);
  writer.reads("right", contraction.right);
  writer.writes("result", contraction.result);
  write_walks(writer, contraction, write_epilogue(writer, contraction, epilogue));
  writer.divisor("column_tiles", tiling.column_tiles);
  writer.divisor("row_tiles", tiling.row_tiles);
  writer.divisor("matrix_count", contraction.matrices.size());
  writer.number("part_length", divided_up(contraction.terms.size(), parts));
  writer.line({parts, {{"part", contraction.result.size()}}}, {"part"});
  writer.define("ITEM_ROWS", std::to_string(tiling.item_rows));
  writer.define("ITEM_COLUMNS", std::to_string(kItemSide));
  writer.define("TILE_COLUMNS", std::to_string(kTileColumns));
  writer.define("SLICE_TERMS", std::to_string(kSliceTerms));
  writer.declare(kDeclarations);
  writer.launch(fmt::format("{}{}{}", kFindTile, kMultiply, kStore),
                tile_count(planner.target, contraction) * parts);
}

}  // namespace graft::kernel_source
