#include "product/packer.hpp"

namespace graft::native {

void Packer::pack(Range tiles, Index depth_block, std::byte* target, const std::byte* b) {
  if (depth_block != listed_depth_block_) list_steps(depth_block);
  const Index width = mapping_.tile_columns;
  const Index at_once = kMostVectors / width;
  const Range all{0, std::min(tiles.last * width, mapping_.columns.count())};
  for (Index tile = tiles.first; tile < tiles.last; tile += at_once) {
    const Range vectors = all.piece(tile * width, at_once * width);
    if (vectors != listed_vectors_) list_lanes(vectors);
    floats_.pack({lanes_, used_, vectors.size(), steps_, step_count_, width, blocking_.b_panel},
                 target + (tile - tiles.first) * blocking_.b_panel * floats_.bytes, b);
  }
}

void Packer::list_steps(Index depth_block) {
  listed_depth_block_ = depth_block;
  Index* next = steps_;
  mapping_.depth.for_each(blocking_.steps_of(depth_block),
                          [&](const Place& place) { *next++ = place.b; });
  step_count_ = next - steps_;
}

/// Gives the vectors' used lanes their offsets in b, and the others their neighbour's.
void Packer::list_lanes(Range vectors) {
  listed_vectors_ = vectors;
  const Index lanes = floats_.lanes;
  const Index run = mapping_.columns.run;
  const Index per_run = divide_up(run, lanes);
  const auto first_element = [&](Index vector) {
    return vector / per_run * run + vector % per_run * lanes;
  };
  Index elements[kMostVectors * kMaxLanes];
  Index* element = elements;
  for_each_position(mapping_.b_columns, {first_element(vectors.first), first_element(vectors.last)},
                    [&](const Offsets& at, Index /*turn*/) { *element++ = at[kB]; });
  element = elements;
  Index* next = lanes_;
  Index* used = used_;
  mapping_.columns.for_each(vectors, [&](const Place& column) {
    for (Index lane = 0; lane < lanes; ++lane) {
      *next++ = element[std::clamp<Index>(lane - column.skip, 0, column.count - 1)];
    }
    element += column.count;
    *used++ = column.skip + column.count;
  });
}

}  // namespace graft::native
