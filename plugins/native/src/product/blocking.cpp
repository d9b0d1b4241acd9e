#include "product/blocking.hpp"

#include <limits>
#include <numeric>

#include "loops/workspace.hpp"

namespace graft::native {
namespace {

/// How many steps a block may have, when b comes from the second cache.
Index cached_steps(const Mapping& mapping, Index steps, Index element_bytes,
                   const Machine& machine) {
  // About what a step takes of the first cache: its offsets, a's elements, and b's passing by.
  // Whole vectors of a take more, as do far steps, each of which has a line to itself.
  const bool heavy = mapping.form != Form::outer || mapping.has_far_steps(kA, element_bytes);
  Index step_bytes = heavy ? 128 : 64;
  // A strip of vectors that meets many tiles is worth keeping there whole.
  constexpr Index kManyTiles = 4;
  if (mapping.form == Form::dot && mapping.columns.count() > kManyTiles * mapping.tile_columns) {
    const Index strip_bytes = mapping.tile_rows * mapping.depth.lanes * element_bytes;
    step_bytes = std::max(step_bytes, strip_bytes * 3 / 2);
  }
  const Index most = std::min(machine.l1_bytes / step_bytes, Blocking::kMaxSteps * 2 / 3);
  // One long block is better than two short ones.
  return steps <= most * 3 / 2 ? steps : most;
}

/// Likewise when a large b is read in place, so that each step is a stream from memory. A
/// prefetcher follows few, but a taller tile has more to store after each block.
Index stream_count(const Mapping& mapping) {
  constexpr Index kFewest = 8;
  return std::clamp(4 * mapping.tile_rows, kFewest, 4 * kFewest);
}

/// For a matrix of weights that is read once a call, as in a recurrent layer.
Index sweep_length(const Mapping& mapping, const Contraction& contraction, Index tasks,
                   const Machine& machine) {
  const Index rows = volume(mapping.rows);
  const Index vectors = mapping.columns.count();
  const bool streams_a = contraction.constant[mapping.swapped ? kB : kA] && vectors == 1;
  const bool streams_b =
      contraction.constant[mapping.swapped ? kA : kB] && rows <= mapping.tile_rows;
  if (!(streams_a || streams_b) || !mapping.batch.empty() || mapping.splits > 1 ||
      contraction.overlapping) {
    return 1;
  }
  const Index lines = streams_b ? vectors * mapping.columns.lanes : rows;
  const Index bytes =
      lines * mapping.depth.count() * mapping.depth.lanes * bytes_of(contraction.dtype) / tasks;
  const bool just_outgrows = bytes > machine.l2_bytes * 3 / 4 && bytes <= 4 * machine.l2_bytes;
  return just_outgrows ? divide_up(bytes, machine.l2_bytes / 4) : 1;
}

bool are_rows_narrow(const Mapping& mapping, const FloatRoutines& floats) {
  const Nest& depth = mapping.depth.nest;
  if (floats.multiply_narrow == nullptr || mapping.form != Form::outer || !mapping.packs_b ||
      mapping.rows.size() != 1 || mapping.columns.count() != 1 || depth.size() > 1) {
    return false;
  }
  // Fewer would not repay setting up the permutations.
  constexpr Index kLeastRows = 64;
  const auto [count, strides] = mapping.rows[0];
  return count >= kLeastRows && (depth.empty() || depth[0].strides[kA] == 1) &&
         strides[kC] == mapping.columns.run && strides[kA] >= mapping.depth.count() &&
         2 * std::max(strides[kA], strides[kC]) <= floats.lanes;
}

}  // namespace

Blocking::Blocking(const Mapping& mapping, const Contraction& contraction, const Machine& machine)
    : strip_count(divide_up(volume(mapping.rows), mapping.tile_rows)),
      tile_count(divide_up(mapping.columns.count(), mapping.tile_columns)),
      step_count(mapping.depth.count()),
      splits(mapping.splits) {
  const bool constant_b = contraction.constant[mapping.swapped ? kA : kB];
  size_blocks(mapping, constant_b, machine.floats(contraction.dtype), machine);
  arrange_strips(mapping, machine.floats(contraction.dtype), machine);
  share_out(mapping, contraction, machine);
  lead_stores(mapping, contraction, machine);
  if (constant_b || !mapping.packs_b) {
    lead_stream(mapping, machine.floats(contraction.dtype), machine);
  }
  if (!mapping.packs_b) {
    group_matrices(mapping, machine.floats(contraction.dtype), machine);
    return;
  }
  const bool one_block = depth_blocks == 1 && tile_count <= block_tiles;
  if (constant_b) {
    packing = Packing::once;
  } else if (!one_block && volume(mapping.b_batch()) < volume(mapping.batch)) {
    packing = Packing::each_call;
  } else {
    packing = Packing::by_block;
    first_strip_packs = mapping.form == Form::outer && mapping.has_rows_of_b() && !holds_b &&
                        is_wide_tile(mapping.tile_rows - 1, mapping.tile_columns);
  }
}

void Blocking::size_blocks(const Mapping& mapping, bool constant_b, const FloatRoutines& floats,
                           const Machine& machine) {
  // With fewer steps, a prefetch of c comes too late.
  constexpr Index kLongSteps = 48;

  const Index step_bytes = mapping.tile_columns * floats.lanes * floats.bytes;
  const Index steps = divide_up(mapping.depth.count(), splits);
  const bool large_b = tile_count > machine.l2_bytes / step_bytes / steps;
  const bool streams_b = !mapping.packs_b && large_b && mapping.has_far_steps(kB, floats.bytes);
  block_steps = even_size(steps, streams_b ? stream_count(mapping)
                                           : cached_steps(mapping, steps, floats.bytes, machine));
  depth_blocks = divide_up(mapping.depth.count(), block_steps);

  // With more strips than this, packing is too small a part of the work to be worth hiding.
  constexpr Index kFewStrips = 48;
  fetches_rows_of_b = mapping.packs_b && !constant_b && large_b && strip_count <= kFewStrips &&
                      !mapping.has_far_steps(kA, floats.bytes) && mapping.has_rows_of_b();

  // The block that is being fetched shares the cache with the one in use.
  const bool fetches = fetches_rows_of_b || (constant_b && large_b);
  Index room = machine.l2_bytes / (fetches ? 4 : 2);
  // Nothing hides the wait for the first block of weights, so it is small where that would show.
  if (constant_b && strip_count <= kFewStrips) room = machine.l2_bytes / 16;
  const Index fitting_tiles = room / (block_steps * step_bytes);
  block_tiles = std::clamp<Index>(fitting_tiles, 1, kMaxVectors / mapping.tile_columns);
  block_tiles = std::min(block_tiles, tile_count);
  a_panel = block_steps * round_up(mapping.tile_rows, floats.lanes);
  b_panel = block_steps * mapping.tile_columns * floats.lanes;
  prefetches_c = block_steps >= kLongSteps;
}

void Blocking::arrange_strips(const Mapping& mapping, const FloatRoutines& floats,
                              const Machine& machine) {
  // Steps that lie whole pages apart fall into few sets of any cache. Packing them pays once a
  // strip meets this many tiles.
  constexpr Index kPage = 4096;
  constexpr Index kTilesToPackA = 8;
  // Few enough that their rows of a and c are still near when the next panel comes.
  constexpr Index kPassingRows = 96;

  packs_a = mapping.form == Form::outer && mapping.has_far_steps(kA, floats.bytes) &&
            mapping.depth.nest.back().strides[kA] * floats.bytes % kPage == 0 &&
            block_tiles >= kTilesToPackA;
  has_narrow_rows = are_rows_narrow(mapping, floats);
  const Index panel_bytes = b_panel * floats.bytes;
  holds_b = panel_bytes <= machine.l1_bytes / 2 && block_tiles * panel_bytes > machine.l1_bytes;
  const Index rows = holds_b ? kPassingRows : kMaxRows;
  block_strips = packs_a ? kPackedStrips : rows / mapping.tile_rows;
  // They need no table of rows.
  if (has_narrow_rows) block_strips = strip_count;
}

void Blocking::group_matrices(const Mapping& mapping, const FloatRoutines& floats,
                              const Machine& machine) {
  // Enough to spread the cost of a call, and few enough to stay in the first cache between strips.
  constexpr Index kMostMatrices = 16;
  const bool is_small =
      tile_count == 1 && depth_blocks == 1 && strip_count <= block_strips && row_parts == 1;
  if (mapping.form != Form::outer || mapping.batch.size() != 1 || !is_small) return;
  const Index b_bytes = b_panel * floats.bytes;
  matrix_group = std::clamp<Index>(machine.l1_bytes / 4 / b_bytes, 1, kMostMatrices);
}

/// In a network, lines of c often lie in another core's cache, from an earlier layer.
void Blocking::lead_stores(const Mapping& mapping, const Contraction& contraction,
                           const Machine& machine) {
  // Longer sums leave their stores enough time.
  constexpr Index kShortSteps = 32;
  // About the time that a line takes from the furthest core.
  constexpr Index kStripsAhead = 2;
  const Index row_bytes =
      mapping.columns.count() * mapping.columns.lanes * bytes_of(contraction.dtype);
  if (step_count > kShortSteps || task_count() == 1 || contraction.overlapping ||
      volume(mapping.rows) * row_bytes <= machine.l2_bytes / 2 || mapping.rows.empty()) {
    return;
  }
  c_lead = kStripsAhead * mapping.tile_rows * mapping.rows.back().strides[kC];
}

/// With one strip, a product reads b once and waits for it. Lines that are asked for a little ahead
/// arrive sooner than the CPU's own prefetchers bring them.
void Blocking::lead_stream(const Mapping& mapping, const FloatRoutines& floats,
                           const Machine& machine) {
  // Covers the latency of main memory, and takes little of the first cache.
  constexpr Index kLeadBytes = 4096;
  const Index bytes = volume(mapping.b_batch()) * mapping.columns.count() * step_count *
                      floats.lanes * floats.bytes;
  const Index near_bytes = mapping.packs_b ? 2 * machine.l1_bytes : 2 * machine.l2_bytes;
  if (!floats.streams || mapping.form != Form::outer || strip_count > 1 ||
      mapping.tile_columns == 1 || bytes <= near_bytes) {
    return;
  }
  const Index lead = kLeadBytes / floats.bytes;
  // In place, it is a later tile whose rows are that far ahead.
  stream_lead =
      mapping.packs_b ? lead : divide_up(lead, b_panel) * mapping.tile_columns * floats.lanes;
  // The tiles fetch for themselves and read b once, so small blocks would only add calls.
  block_tiles = std::min(tile_count, kMaxVectors / mapping.tile_columns);
}

void Blocking::share_out(const Mapping& mapping, const Contraction& contraction,
                         const Machine& machine) {
  const Index batch = volume(mapping.batch);
  const Index tasks = machine.task_count(mapping.cycles);
  sweep_tasks = sweep_length(mapping, contraction, tasks, machine);
  const Index wanted = divide_up(tasks, splits) * sweep_tasks;
  batch_parts = std::min(batch, wanted);
  if (contraction.overlapping) return;
  // A short batch that does not divide evenly is balanced by cutting its matrices too.
  constexpr Index kEvenEnough = 8;
  if (batch < kEvenEnough * wanted) batch_parts = std::gcd(batch, wanted);

  // Every task reads its rows of a and its columns of b, and may pack them, so the best grid has
  // the least of both. But a small b is cheap to read twice, and then rows are split as the kernels
  // before and after split them, which keeps a and c in one core's cache.
  const Index parts = wanted / batch_parts;
  const Index rows = volume(mapping.rows) * (packs_a ? 4 : 1);
  const Index width = mapping.columns.count() * mapping.columns.lanes;
  const Index depth_bytes =
      mapping.depth.count() * mapping.depth.lanes * bytes_of(contraction.dtype);
  const bool small_b = width < machine.l2_bytes / 4 / depth_bytes;
  const Index columns = small_b ? 0 : width * (mapping.packs_b ? 2 : 1);
  std::pair<Index, Index> best{std::numeric_limits<Index>::max(), 0};
  for (Index down = 1; down <= std::min(parts, strip_count); ++down) {
    const Index across = std::min(parts / down, tile_count);
    const std::pair<Index, Index> cost{parts - down * across, rows / down + columns / across};
    if (cost >= best) continue;
    best = cost;
    row_parts = down;
    column_parts = across;
  }
}

}  // namespace graft::native
