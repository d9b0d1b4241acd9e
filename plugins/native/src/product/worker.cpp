#include "product/worker.hpp"

#include <ranges>

#include "loops/workspace.hpp"

namespace graft::native {
namespace {

Index packed_a_bytes(const ProductPlan& plan) {
  const Blocking& blocking = plan.blocking;
  const Index elements = blocking.packs_a ? blocking.block_strips * blocking.a_panel : 0;
  return round_up(elements * plan.floats->bytes, kCacheLine);
}

}  // namespace

ProductPlan::ProductPlan(const Contraction& contraction, const Machine& machine)
    : floats(&machine.floats(contraction.dtype)),
      alpha(contraction.alpha),
      beta(contraction.beta),
      mapping(choose_mapping(contraction, machine)),
      blocking(mapping, contraction, machine),
      batch(mapping.batch),
      b_batch(mapping.b_batch()),
      packed_matrix(blocking.depth_blocks * blocking.tile_count * blocking.b_panel) {
  if (mapping.stages_c) beta = 0;
  if (!blocking.packs_whole_b()) return;
  Index stride = packed_matrix;
  for (Axis& axis : std::views::reverse(batch)) {
    if (axis.strides[kB] != 0) axis.strides[kB] = std::exchange(stride, stride * axis.extent);
  }
}

Index Worker::slot_bytes(const ProductPlan& plan) {
  const Blocking& blocking = plan.blocking;
  const bool holds_b = blocking.packing == Blocking::Packing::by_block;
  const Index b_elements = holds_b ? blocking.block_tiles * blocking.b_panel : 0;
  static_assert(sizeof(Tables) % kCacheLine == 0);
  return Index{sizeof(Tables)} + packed_a_bytes(plan) +
         round_up(b_elements * plan.floats->bytes, kCacheLine);
}

Worker::Worker(const ProductPlan& plan, std::byte* slot)
    : plan_(plan),
      mapping_(plan.mapping),
      blocking_(plan.blocking),
      floats_(*plan.floats),
      tables_(*new(slot) Tables),
      packed_a_(slot + sizeof(Tables)),
      packed_b_(packed_a_ + packed_a_bytes(plan)) {
  strip_.steps = tables_.steps;
  strip_.skip = mapping_.depth.lanes - mapping_.depth.ragged_lanes();
  strip_.alpha = plan.alpha;
  strip_.prefetches = blocking_.prefetches_c;
}

void Worker::multiply(Index task, const Operands& operands, Index split_bytes, Sequel sequel) {
  const auto next_share = [&](Index count, Index parts) {
    if (parts == 1) return Range{0, count};
    return Range{0, count}.part(std::exchange(task, task / parts) % parts, parts);
  };
  const Range tiles = next_share(blocking_.tile_count, blocking_.column_parts);
  const Range strips = next_share(blocking_.strip_count, blocking_.row_parts);
  const Range batch = next_share(volume(plan_.batch), blocking_.batch_parts);
  std::byte* const c = operands.c + task * split_bytes;
  if (blocking_.matrix_group > 1 && sequel.ending == nullptr && sequel.follower == nullptr) {
    multiply_groups(batch, {operands.a, operands.b, c});
    return;
  }
  const Range depth_blocks = next_share(blocking_.depth_blocks, blocking_.splits);
  const Share share{tiles, strips, depth_blocks, even_size(tiles.size(), blocking_.block_tiles)};

  matrix_ = batch.first - 1;
  for_each_position(plan_.batch, batch, [&](const Offsets& at, Index /*turn*/) {
    ++matrix_;
    strip_.c = c + at[kC] * floats_.bytes;
    multiply_matrix(share, operands.a + at[kA] * floats_.bytes, operands.b + at[kB] * floats_.bytes,
                    sequel);
  });
}

void Worker::multiply_matrix(const Share& share, const std::byte* a, const std::byte* b,
                             Sequel sequel) {
  const auto& [tiles, strips, depth_blocks, block_tiles] = share;
  for (Index tile = tiles.first; tile < tiles.last; tile += block_tiles) {
    for (Index block = depth_blocks.first; block < depth_blocks.last; ++block) {
      const bool is_last = block + 1 == depth_blocks.last;
      const Sequel now = is_last ? sequel : Sequel{};
      strip_.ending = now.ending;
      follower_ = now.follower;
      strip_.beta = block == depth_blocks.first ? plan_.beta : 1;
      strip_.b = block_of_b(tiles.piece(tile, block_tiles), block, b);
      fetch_ahead(tiles.piece(is_last ? tile + block_tiles : tile, block_tiles),
                  is_last ? depth_blocks.first : block + 1, b, strips.size());
      for (Index strip = strips.first; strip < strips.last; strip += blocking_.block_strips) {
        multiply_block(strips.piece(strip, blocking_.block_strips), a);
      }
    }
  }
}

/// Lists a group of small matrices as the tiles of one, since a call for each would cost a third as
/// much as its arithmetic.
void Worker::multiply_groups(Range batch, const Operands& operands) {
  list_steps(0);
  list_rows({0, blocking_.strip_count});
  list_columns({0, 1});
  const Index width = mapping_.tile_columns;
  const auto [a, b, c] = plan_.batch.front().strides;
  for (Index i = width; i < blocking_.matrix_group * width; ++i) {
    const Place last = tables_.columns[i - width];
    tables_.columns[i] = {last.a + a, last.b + b, last.c + c, last.skip, last.count};
  }
  strip_.columns = tables_.columns;
  strip_.beta = plan_.beta;
  for (Index first = batch.first; first < batch.last; first += blocking_.matrix_group) {
    strip_.a = operands.a + first * a * floats_.bytes;
    strip_.b = operands.b + first * b * floats_.bytes;
    strip_.c = operands.c + first * c * floats_.bytes;
    strip_.tile_count = batch.piece(first, blocking_.matrix_group).size();
    for (Index strip = 0; strip < blocking_.strip_count; ++strip) {
      strip_.rows = tables_.rows + mapping_.first_row(strip);
      floats_.tile(Form::outer, mapping_.height(strip), width)(strip_);
    }
  }
}

const std::byte* Worker::block_of_b(Range tiles, Index depth_block, const std::byte* b) {
  if (blocking_.packing == Blocking::Packing::by_block) {
    if (b != packed_from_ || tiles != listed_tiles_ || depth_block != listed_depth_block_) {
      pack_b(tiles, depth_block, packed_b_, b);
      packed_from_ = b;
    }
    return packed_b_;
  }
  if (tiles != listed_tiles_) list_columns(tiles);
  if (depth_block != listed_depth_block_) list_steps(depth_block);
  if (blocking_.packing == Blocking::Packing::none) return b;
  return b + blocking_.packed_offset(tiles.first, depth_block) * floats_.bytes;
}

/// Has this block's strips fetch the next block of b, which may be as far as main memory.
void Worker::fetch_ahead(Range tiles, Index depth_block, const std::byte* b, Index strips) {
  const Index step_bytes = mapping_.tile_columns * floats_.lanes * floats_.bytes;
  strip_.pace = strip_.tile_pace = 0;
  if (tiles.size() <= 0) return;
  if (blocking_.packs_whole_b()) {
    // Quick enough to be done a few strips in, when there are many.
    constexpr Index kSlowest = 16;
    strip_.pace = std::clamp(divide_up(step_bytes, strips), kSlowest, kCacheLine);
    strip_.tile_pace = strip_.pace * strip_.step_count;
    strip_.ahead = b + blocking_.packed_offset(tiles.first, depth_block) * floats_.bytes;
    fetch_end_ = b + blocking_.packed_offset(tiles.last, depth_block) * floats_.bytes;
  } else if (blocking_.fetches_rows_of_b) {
    // Each tile takes one line from every row.
    strip_.pace = mapping_.depth.nest[0].strides[kB] * floats_.bytes;
    strip_.tile_pace = kCacheLine;
    strip_.ahead = b + depth_block * blocking_.block_steps * strip_.pace + tiles.first * step_bytes;
    fetch_end_ = strip_.ahead + tiles.size() * step_bytes + kCacheLine;
  }
}

void Worker::pack_b(Range tiles, Index depth_block, std::byte* target, const std::byte* b) {
  if (tiles != listed_tiles_) {
    list_columns(tiles);
    const Index first = tiles.first * mapping_.tile_columns;
    list_b_lanes({first, first + column_count_});
  }
  if (depth_block != listed_depth_block_) list_steps(depth_block);
  floats_.pack({tables_.b_lanes, tables_.b_used, column_count_, tables_.b_steps, strip_.step_count,
                mapping_.tile_columns, blocking_.b_panel},
               target, b);
}

void Worker::multiply_block(Range strips, const std::byte* a) {
  if (strips != listed_strips_) list_rows(strips);
  strip_.a = a;
  if (blocking_.packs_a) {
    const Index vectors = divide_up(mapping_.tile_rows, floats_.lanes);
    floats_.pack({tables_.a_lanes, tables_.a_used, strips.size() * vectors, tables_.a_steps,
                  strip_.step_count, vectors, blocking_.a_panel},
                 packed_a_, a);
    strip_.a = packed_a_;
  }
  const Index width = mapping_.tile_columns;
  const Index spare_columns = column_count_ - (listed_tiles_.size() - 1) * width;
  const Index whole_tiles = listed_tiles_.size() - (spare_columns < width ? 1 : 0);
  strip_.rows = tables_.rows;
  for (Index strip = strips.first; strip < strips.last; ++strip) {
    const Index height = mapping_.height(strip);
    strip_.first_row = mapping_.first_row(strip);
    strip_.columns = tables_.columns;
    strip_.tile_count = whole_tiles;
    floats_.tile(mapping_.form, height, width)(strip_);
    strip_.ahead += strip_.tile_pace * whole_tiles;
    if (strip_.ahead >= fetch_end_) strip_.pace = 0;
    if (spare_columns < width) {
      strip_.columns += whole_tiles * width;
      strip_.tile_count = 1;
      floats_.tile(mapping_.form, height, spare_columns)(strip_);
    }
    strip_.rows += height;
    if (follower_ != nullptr) {
      follower_->add(matrix_, {strip_.first_row, strip_.first_row + height}, listed_tiles_);
    }
  }
}

void Worker::list_steps(Index depth_block) {
  listed_depth_block_ = depth_block;
  const Index size = blocking_.block_steps;
  const Range steps = Range{0, mapping_.depth.count()}.piece(depth_block * size, size);
  strip_.step_count = steps.size();
  list_vector_steps(steps);
  const auto redirect = [&](Index Step::* operand, Index* sources, Index pitch) {
    for (Index i = 0; i < steps.size(); ++i) {
      sources[i] = std::exchange(tables_.steps[i].*operand, i * pitch);
    }
  };
  if (blocking_.packs_a) redirect(&Step::a, tables_.a_steps, blocking_.a_panel / size);
  if (mapping_.packs_b) redirect(&Step::b, tables_.b_steps, blocking_.b_panel / size);
}

/// Lists whole steps from the front, and those that skip lanes from the back.
void Worker::list_vector_steps(Range steps) {
  Step* front = tables_.steps;
  Step* back = front + steps.size();
  mapping_.depth.for_each(steps, [&](const Place& place) {
    *(place.skip == 0 ? front++ : --back) = {place.a, place.b};
  });
  strip_.whole_steps = front - tables_.steps;
}

void Worker::list_rows(Range strips) {
  listed_strips_ = strips;
  const Range rows{mapping_.first_row(strips.first), mapping_.first_row(strips.last)};
  Place* next = tables_.rows;
  for_each_position(mapping_.rows, rows, [&](const Offsets& at, Index /*turn*/) {
    next->a = at[kA];
    next++->c = at[kC];
  });
  if (!blocking_.packs_a) return;
  const Index lanes = round_up(mapping_.tile_rows, floats_.lanes);
  Index* used = tables_.a_used;
  for (Index strip = 0; strip < strips.size(); ++strip) {
    Place* const first = tables_.rows + (mapping_.first_row(strips.first + strip) - rows.first);
    const Index count = mapping_.height(strips.first + strip);
    for (Index lane = 0; lane < lanes; ++lane) {
      tables_.a_lanes[strip * lanes + lane] = first[std::min(lane, count - 1)].a;
    }
    for (Index lane = 0; lane < lanes; lane += floats_.lanes) {
      *used++ = std::clamp<Index>(count - lane, 1, floats_.lanes);
    }
    for (Index row = 0; row < count; ++row) {
      first[row].a = strip * blocking_.a_panel + row;
    }
  }
}

void Worker::list_columns(Range tiles) {
  listed_tiles_ = tiles;
  const Index width = mapping_.tile_columns;
  const Range columns =
      Range{0, mapping_.columns.count()}.piece(tiles.first * width, tiles.size() * width);
  column_count_ = columns.size();
  Place* next = tables_.columns;
  mapping_.columns.for_each(columns, [&](const Place& place) {
    *next = place;
    // A vector that steps back does so in a too, but only lanewise tiles have vectors of a.
    if (mapping_.form != Form::lanewise) next->a = 0;
    ++next;
  });
  if (!mapping_.packs_b) return;
  for (Index tile = 0, column = 0; tile < tiles.size(); ++tile) {
    for (Index i = 0; i < width && column < column_count_; ++i) {
      tables_.columns[column++].b = tile * blocking_.b_panel + i * floats_.lanes;
    }
  }
}

/// Gives the listed columns' used lanes their offsets in b, and the others their neighbour's.
void Worker::list_b_lanes(Range vectors) {
  const Index lanes = floats_.lanes;
  const Index run = mapping_.columns.run;
  const Index per_run = divide_up(run, lanes);
  const auto first_element = [&](Index vector) {
    return vector / per_run * run + vector % per_run * lanes;
  };
  Index* element = tables_.b_elements;
  for_each_position(mapping_.b_columns, {first_element(vectors.first), first_element(vectors.last)},
                    [&](const Offsets& at, Index /*turn*/) { *element++ = at[kB]; });
  element = tables_.b_elements;
  Index* next = tables_.b_lanes;
  Index* used = tables_.b_used;
  for (const Place column : std::span(tables_.columns, vectors.size())) {
    for (Index lane = 0; lane < lanes; ++lane) {
      *next++ = element[std::clamp<Index>(lane - column.skip, 0, column.count - 1)];
    }
    element += column.count;
    *used++ = column.skip + column.count;
  }
}

}  // namespace graft::native
