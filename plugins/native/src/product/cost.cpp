#include "product/cost.hpp"

#include <limits>

namespace graft::native {
namespace {

/// To pack a vector that can be loaded as it lies.
constexpr double kLoadCycles = 2;

double real(Index count) { return static_cast<double>(count); }

/// The cycles to finish one of a tile's sums.
double store_cycles(const Mapping& mapping) {
  constexpr double kWhole = 1.5;
  constexpr double kPartial = 4;
  if (mapping.form == Form::dot) return kPartial;
  const VectorNest& columns = mapping.columns;
  if (columns.ragged_lanes() == 0) return kWhole;
  return kWhole + (kPartial - kWhole) / real(divide_up(columns.run, columns.lanes));
}

double tile_cycles(const Mapping& mapping, Index rows, Index columns) {
  // A multiply-add's latency, which a small tile cannot hide.
  constexpr double kLatency = 4;
  constexpr double kSetUp = 12;
  // Breaks ties in favour of fewer loads, above all of b, which comes from further away.
  constexpr double kLoad = 0.03;
  // With this many rows and columns, some of their addresses are loaded again at each step.
  constexpr Index kCrowded = 11;
  const double sums = real(rows * columns);
  const double step = std::max({sums / 2, real(rows + columns) / 2, kLatency}) +
                      kLoad * real(rows + 3 * columns) +
                      (columns > 2 && rows + columns >= kCrowded ? 0.5 : 0);
  return real(mapping.depth.count()) * step + sums * store_cycles(mapping) + kSetUp;
}

/// How many strips have the full height, when the others have one row fewer.
Index tall_strips(Index rows, Index height) {
  return rows - divide_up(rows, height) * (height - 1);
}

/// The cycles for one matrix of the batch, in whole tiles and the smaller ones at its edges.
double matrix_cycles(const Mapping& mapping, Index tile_rows, Index tile_columns) {
  const Index rows = volume(mapping.rows);
  const Index columns = mapping.columns.count();
  const auto strip = [&](Index height) {
    const Index rest = columns % tile_columns;
    return real(columns / tile_columns) * tile_cycles(mapping, height, tile_columns) +
           (rest == 0 ? 0 : tile_cycles(mapping, height, rest));
  };
  const Index tall = tall_strips(rows, tile_rows);
  return real(tall) * strip(tile_rows) +
         real(divide_up(rows, tile_rows) - tall) * strip(tile_rows - 1);
}

/// The cycles to pack one vector of one step: by a load, a transposition or a gather.
double pack_cycles(const Mapping& mapping, Index lanes) {
  const auto run_of = [](const Nest& nest) {
    return !nest.empty() && nest.back().strides[kB] == 1 ? nest.back().extent : 1;
  };
  constexpr Index kTransposedSteps = 4;
  const double gather = 1.2 * real(lanes);
  const double scattered = run_of(mapping.depth.nest) >= kTransposedSteps ? gather / 2.5 : gather;
  const Index run = run_of(mapping.b_columns);
  if (run % lanes == 0 || run >= mapping.columns.run) return kLoadCycles;
  return kLoadCycles + scattered * std::min(1.0, real(lanes) / real(run));
}

/// What reading b in place loses to the caches, when each strip reads it again.
double in_place_loss(const Mapping& mapping, double b_vectors, const FloatRoutines& floats,
                     const Machine& machine) {
  constexpr double kFromAfar = 1.15;
  // Enough that a constant b is packed, and any that very many strips read.
  constexpr double kFromSecondCache = 1.005;
  const double bytes = b_vectors * real(floats.lanes * floats.bytes);
  if (bytes <= real(machine.l1_bytes) * 2 / 3) return 1;
  if (mapping.form == Form::dot) {
    // The windows of an image overlap, so their steps find most lines in the first cache.
    const Nest& columns = mapping.columns.nest;
    return !columns.empty() && std::abs(columns.back().strides[kB]) < floats.lanes ? 1 : kFromAfar;
  }
  if (!mapping.has_far_steps(kB, floats.bytes)) return 1;
  return bytes <= real(machine.l2_bytes) ? kFromSecondCache : kFromAfar;
}

}  // namespace

void fit_tile_and_count_cycles(Mapping& mapping, const FloatRoutines& floats,
                               const Machine& machine, bool constant_b) {
  const Index row_count = volume(mapping.rows);
  double best = std::numeric_limits<double>::infinity();
  for (Index columns = 1; columns <= std::min(kMaxTileColumns, mapping.columns.count());
       ++columns) {
    for (Index rows = 1; rows <= std::min(kMaxTileRows, row_count); ++rows) {
      if (!floats.tile(mapping.form, rows, columns)) break;
      if (even_size(row_count, rows) != rows) continue;
      const double cycles = matrix_cycles(mapping, rows, columns);
      if (cycles >= best) continue;
      best = cycles;
      mapping.tile_rows = rows;
      mapping.tile_columns = columns;
    }
  }
  mapping.tall_strips = tall_strips(row_count, mapping.tile_rows);
  mapping.cycles = best * real(volume(mapping.batch));

  const double b_vectors =
      real(volume(mapping.b_batch())) * real(mapping.columns.count()) * real(mapping.depth.count());
  // So few rows keep up with memory however b lies, and then a packed copy would be a waste.
  constexpr Index kStreamingRows = 2;
  if (mapping.packs_b) {
    if (!constant_b) mapping.cycles += b_vectors * pack_cycles(mapping, floats.lanes);
  } else if (row_count > (constant_b ? kStreamingRows : mapping.tile_rows)) {
    mapping.cycles *= in_place_loss(mapping, b_vectors, floats, machine);
  }
  // Far steps of a cost about as much as packing them would.
  if (mapping.form == Form::outer && mapping.has_far_steps(kA, floats.bytes)) {
    const double a_elements = real(volume(mapping.batch) * row_count) * real(mapping.depth.count());
    mapping.cycles += kLoadCycles * a_elements / real(floats.lanes);
  }
  constexpr double kStagingCall = 300;
  // More results than this are staged by several threads, and move from core to core.
  constexpr Index kNearResults = 1 << 15;
  constexpr double kFarCycles = 3;
  const Index results = volume(mapping.outputs);
  if (mapping.stages_c) {
    mapping.cycles += kStagingCall + real(results) * (results > kNearResults ? kFarCycles : 1);
  }
}

}  // namespace graft::native
