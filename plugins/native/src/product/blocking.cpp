#include "product/blocking.hpp"

#include <limits>
#include <numeric>

namespace graft::native {

Blocking::Blocking(const Mapping& mapping, const Contraction& contraction, const Machine& machine)
    : strip_count(divide_up(volume(mapping.rows), mapping.tile_rows)),
      tile_count(divide_up(mapping.columns.count(), mapping.tile_columns)),
      splits(mapping.splits) {
  size_blocks(mapping, machine.floats(contraction.dtype), machine);
  share_out(mapping, machine.task_count(mapping.cycles), contraction.overlapping);
  if (!mapping.packs_b) return;
  const bool one_block = depth_blocks == 1 && tile_count <= block_tiles;
  if (contraction.constant[mapping.swapped ? kA : kB]) {
    packing = Packing::once;
  } else if (!one_block && volume(mapping.b_batch()) < volume(mapping.batch)) {
    packing = Packing::each_call;
  } else {
    packing = Packing::by_block;
  }
}

void Blocking::size_blocks(const Mapping& mapping, const FloatRoutines& floats,
                           const Machine& machine) {
  // A step takes about this much of the first cache: its offsets, a's elements and b's passing by.
  constexpr Index kBytesPerStep = 128;
  // Far steps of a large b that is read in place are as many streams, and prefetchers follow few.
  constexpr Index kStreams = 16;
  // With fewer tiles in a strip, packing a costs more than reading it in place.
  constexpr Index kTilesToPackA = 4;

  const Index step_bytes = mapping.tile_columns * floats.lanes * floats.bytes;
  const Index steps = divide_up(mapping.depth.count(), splits);
  Index most_steps = std::min(machine.l1_bytes / kBytesPerStep, kMaxSteps * 2 / 3);
  // One long block is better than two short ones.
  if (steps <= most_steps * 3 / 2) most_steps = steps;
  const bool large_b = tile_count > machine.l2_bytes / step_bytes / steps;
  if (!mapping.packs_b && large_b && mapping.has_far_steps(kB, floats.bytes)) most_steps = kStreams;
  block_steps = even_size(steps, most_steps);
  depth_blocks = divide_up(mapping.depth.count(), block_steps);

  const Index fitting_tiles = machine.l2_bytes / 2 / (block_steps * step_bytes);
  block_tiles = std::clamp<Index>(fitting_tiles, 1, kMaxVectors / mapping.tile_columns);
  block_tiles = std::min(block_tiles, tile_count);
  packs_a = mapping.form == Form::outer && block_tiles >= kTilesToPackA &&
            mapping.has_far_steps(kA, floats.bytes);
  block_strips = packs_a ? kPackedStrips : kMaxRows / mapping.tile_rows;
  a_panel = block_steps * round_up(mapping.tile_rows, floats.lanes);
  b_panel = block_steps * mapping.tile_columns * floats.lanes;
}

void Blocking::share_out(const Mapping& mapping, Index tasks, bool overlapping) {
  const Index batch = volume(mapping.batch);
  const Index wanted = divide_up(tasks, splits);
  batch_parts = std::min(batch, wanted);
  if (overlapping) return;
  // A short batch that does not divide evenly is balanced by cutting its matrices too.
  constexpr Index kEvenEnough = 8;
  if (batch < kEvenEnough * wanted) batch_parts = std::gcd(batch, wanted);

  // Every task reads its rows of a and its columns of b, and packs those, so the best grid has the
  // least of both.
  const Index parts = wanted / batch_parts;
  const Index rows = volume(mapping.rows);
  const Index columns = mapping.columns.count() * mapping.columns.lanes * (mapping.packs_b ? 2 : 1);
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
