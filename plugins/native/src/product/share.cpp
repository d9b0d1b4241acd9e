#include "product/share.hpp"

namespace graft::native {
namespace {

/// Where one of `parts` starts, among strips of which the tall ones come first.
Index first_strip(Index part, Index parts, const Mapping& mapping) {
  const Index height = mapping.tile_rows;
  const Index row = Range{0, volume(mapping.rows)}.part(part, parts).first;
  const Index past_tall = row - mapping.tall_strips * height;
  if (past_tall <= 0) return (row + height / 2) / height;
  return mapping.tall_strips + (past_tall + (height - 1) / 2) / (height - 1);
}

/// A place among tiles that are counted column by column.
struct Cut {
  Index tile, strip;
};

Cut first_tile(Index part, Index strips, const Mapping& mapping, const Blocking& blocking) {
  // With this many columns of tiles, one more or less matters little.
  constexpr Index kEvenEnough = 16;
  const Index parts = blocking.column_parts;
  if (part == parts) return {blocking.tile_count, 0};
  if (part == 0 || blocking.tile_count >= kEvenEnough * parts) {
    return {Range{0, blocking.tile_count}.part(part, parts).first, 0};
  }
  const Index vectors = mapping.columns.count();
  const Index before = vectors * strips * part / parts;
  const Index tile = before / (strips * mapping.tile_columns);
  const Index width = std::min(mapping.tile_columns, vectors - tile * mapping.tile_columns);
  const Index strip = (before - tile * strips * mapping.tile_columns + width / 2) / width;
  // A part of a column reads all its b, which a few strips would not repay.
  if (8 * strip < strips) return {tile, 0};
  return 8 * strip > 7 * strips ? Cut{tile + 1, 0} : Cut{tile, strip};
}

}  // namespace

Share::Share(Index task, const Mapping& mapping, const Blocking& blocking) {
  const auto next_part = [&](Index parts) {
    return parts == 1 ? 0 : std::exchange(task, task / parts) % parts;
  };
  const Index across = next_part(blocking.column_parts);
  const Index down = next_part(blocking.row_parts);
  batch =
      Range{0, volume(mapping.batch)}.part(next_part(blocking.batch_parts), blocking.batch_parts);
  split = task;
  depth_blocks = Range{0, blocking.depth_blocks}.part(split, blocking.splits);

  const Index parts = blocking.row_parts;
  strips_ = {down == 0 ? 0 : first_strip(down, parts, mapping),
             down + 1 == parts ? blocking.strip_count : first_strip(down + 1, parts, mapping)};
  const Index strips = std::max<Index>(strips_.size(), 1);
  const Cut first = first_tile(across, strips, mapping, blocking);
  const Cut last = first_tile(across + 1, strips, mapping, blocking);
  tiles_ = {first.tile, last.tile + (last.strip > 0 ? 1 : 0)};
  first_strip_ = strips_.first + first.strip;
  last_strip_ = last.strip > 0 ? strips_.first + last.strip : strips_.last;
  const Index whole = last.tile - first.tile - (first.strip > 0 ? 1 : 0);
  block_tiles_ = even_size(std::max<Index>(whole, 1), blocking.block_tiles);
}

Range Share::tiles_after(Range tiles) const {
  const Index first = tiles.last;
  const Range whole{0, tiles_.last - (last_strip_ < strips_.last ? 1 : 0)};
  const bool is_partial =
      first >= whole.last || (first == tiles_.first && first_strip_ > strips_.first);
  const Range next = is_partial ? tiles_.piece(first, 1) : whole.piece(first, block_tiles_);
  return strips_of(next).size() > 0 ? next : Range{};
}

}  // namespace graft::native
