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
      tables_(*new (slot) Tables),
      packer_(mapping_, blocking_, floats_),
      packed_a_(slot + sizeof(Tables)),
      packed_b_(packed_a_ + packed_a_bytes(plan)) {
  strip_.steps = tables_.steps;
  strip_.skip = mapping_.depth.lanes - mapping_.depth.ragged_lanes();
  strip_.alpha = plan.alpha;
  strip_.c_lead = blocking_.c_lead;
  strip_.stream_lead = blocking_.stream_lead;
  strip_.prefetches = blocking_.prefetches_c;
}

void Worker::multiply(Index task, const Operands& operands, Index split_bytes, Sequel sequel) {
  const Share share(task, mapping_, blocking_);
  const Range batch = share.batch;
  std::byte* const c = operands.c + share.split * split_bytes;
  if (blocking_.matrix_group > 1 && sequel.ending == nullptr && sequel.follower == nullptr) {
    multiply_groups(batch, {operands.a, operands.b, c});
    return;
  }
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
  const Range depth_blocks = share.depth_blocks;
  for (Range tiles = share.first_tiles(); tiles.size() > 0; tiles = share.tiles_after(tiles)) {
    const Range strips = share.strips_of(tiles);
    for (Index block = depth_blocks.first; block < depth_blocks.last; ++block) {
      const bool is_last = block + 1 == depth_blocks.last;
      const Sequel now = is_last ? sequel : Sequel{};
      strip_.ending = now.ending;
      follower_ = now.follower;
      strip_.beta = block == depth_blocks.first ? plan_.beta : 1;
      strip_.b = block_of_b(tiles, block, b);
      const std::byte* const block_of_a = a + step_origin_.a * floats_.bytes;
      fetch_ahead(is_last ? share.tiles_after(tiles) : tiles,
                  is_last ? depth_blocks.first : block + 1, b, strips.size());
      for (Index strip = strips.first; strip < strips.last; strip += blocking_.block_strips) {
        multiply_block(strips.piece(strip, blocking_.block_strips), block_of_a);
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
  const auto matrix = [&](Index number) {
    Offsets at{};
    advance(at, plan_.batch.front(), number * floats_.bytes);
    return Operands{operands.a + at[kA], operands.b + at[kB], operands.c + at[kC]};
  };
  for (Index first = batch.first; first < batch.last; first += blocking_.matrix_group) {
    const Operands group = matrix(first);
    strip_.a = group.a;
    strip_.b = group.b;
    strip_.c = group.c;
    strip_.tile_count = batch.piece(first, blocking_.matrix_group).size();
    const Index next = first + blocking_.matrix_group;
    for (Index strip = 0; strip < blocking_.strip_count; ++strip) {
      strip_.rows = tables_.rows + mapping_.first_row(strip);
      strip_.pace = 0;
      if (next < batch.last) fetch_next_group(strip, matrix(next));
      floats_.tile(Form::outer, mapping_.height(strip), width)(strip_);
    }
  }
}

/// The first three strips each fetch one operand, or else the first would wait for memory alone.
void Worker::fetch_next_group(Index strip, const Operands& next) {
  if (strip > Index{kC}) return;
  strip_.ahead = std::array<const std::byte*, 3>{next.a, next.b, next.c}[strip];
  strip_.tile_pace = plan_.batch.front().strides[strip] * floats_.bytes;
  strip_.pace = std::clamp<Index>(divide_up(strip_.tile_pace, strip_.step_count), 0, kCacheLine);
}

const std::byte* Worker::block_of_b(Range tiles, Index depth_block, const std::byte* b) {
  const bool is_listed = tiles == listed_tiles_ && depth_block == listed_depth_block_;
  if (tiles != listed_tiles_) list_columns(tiles);
  if (depth_block != listed_depth_block_) list_steps(depth_block);
  if (blocking_.packing == Blocking::Packing::by_block) {
    if (std::exchange(packed_from_, b) != b || !is_listed) pack_b(tiles, depth_block, b);
    return packed_b_;
  }
  if (blocking_.packing == Blocking::Packing::none) return b + step_origin_.b * floats_.bytes;
  return b + blocking_.packed_offset(tiles.first, depth_block) * floats_.bytes;
}

/// Leaves the tiles whose vectors are all whole to the first strip, if that packs.
void Worker::pack_b(Range tiles, Index depth_block, const std::byte* b) {
  Range rest = tiles;
  if (blocking_.first_strip_packs) {
    const Index width = mapping_.tile_columns * floats_.lanes;
    const Index step = mapping_.depth.nest[0].strides[kB];
    const Index offset = blocking_.steps_of(depth_block).first * step + tiles.first * width;
    rest.first = std::min(tiles.last, mapping_.columns.run / width);
    strip_.unpacked = {b + offset * floats_.bytes, step, rest.first - tiles.first};
  }
  if (rest.size() == 0) return;
  const Index skipped = (rest.first - tiles.first) * blocking_.b_panel;
  packer_.pack(rest, depth_block, packed_b_ + skipped * floats_.bytes, b);
}

/// Has this block's strips fetch the next block of b, which may be as far as main memory.
void Worker::fetch_ahead(Range tiles, Index depth_block, const std::byte* b, Index strips) {
  const Index step_bytes = mapping_.tile_columns * floats_.lanes * floats_.bytes;
  strip_.pace = strip_.tile_pace = 0;
  if (tiles.size() <= 0 || blocking_.stream_lead != 0) return;
  if (blocking_.packs_whole_b()) {
    // Quick enough to be done a few strips in, when there are many.
    constexpr Index kSlowest = 16;
    strip_.pace = std::max(divide_up(step_bytes, strips), kSlowest);
    strip_.fetches_in_bulk = strip_.pace > kCacheLine;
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

void Worker::multiply_block(Range strips, const std::byte* a) {
  if (blocking_.has_narrow_rows) {
    multiply_narrow(strips, a);
    return;
  }
  if (strips != listed_strips_) list_rows(strips);
  strip_.a = a;
  if (blocking_.packs_a) {
    const Index vectors = divide_up(mapping_.tile_rows, floats_.lanes);
    floats_.pack({tables_.a_lanes, tables_.a_used, strips.size() * vectors, tables_.a_steps,
                  strip_.step_count, vectors, blocking_.a_panel},
                 packed_a_, a);
    strip_.a = packed_a_;
  }
  const Range tiles{0, listed_tiles_.size()};
  // A follower wants whole rows.
  const Index at_once = blocking_.holds_b && follower_ == nullptr ? 1 : tiles.size();
  for (Index tile = 0; tile < tiles.last; tile += at_once) {
    multiply_strips(strips, tiles.piece(tile, at_once));
  }
}

void Worker::multiply_narrow(Range strips, const std::byte* a) {
  const Range rows{mapping_.first_row(strips.first), mapping_.first_row(strips.last)};
  const Offsets& strides = mapping_.rows[0].strides;
  Strip strip = strip_;
  strip.a = a + rows.first * strides[kA] * floats_.bytes;
  strip.c = static_cast<std::byte*>(strip.c) + rows.first * strides[kC] * floats_.bytes;
  strip.first_row = rows.first;
  floats_.multiply_narrow(strip, {rows.size(), strides[kC], strides[kA]});
  if (follower_ != nullptr) follower_->add(matrix_, rows, listed_tiles_);
}

/// `tiles` count from the first that is listed.
void Worker::multiply_strips(Range strips, Range tiles) {
  const Index width = mapping_.tile_columns;
  const Index spare_columns = tiles.last == listed_tiles_.size() ? column_count_ % width : 0;
  const Index whole_tiles = tiles.size() - (spare_columns > 0 ? 1 : 0);
  strip_.rows = tables_.rows;
  for (Index strip = strips.first; strip < strips.last; ++strip) {
    const Index height = mapping_.height(strip);
    strip_.first_row = mapping_.first_row(strip);
    strip_.columns = tables_.columns + tiles.first * width;
    strip_.tile_count = whole_tiles;
    floats_.tile(mapping_.form, height, width)(strip_);
    const bool has_packed = std::exchange(strip_.unpacked.tile_count, 0) > 0;
    if (!has_packed) strip_.ahead += strip_.tile_pace * whole_tiles;
    if (strip_.ahead >= fetch_end_) strip_.pace = 0;
    if (spare_columns > 0) {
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
  const bool has_list = std::exchange(listed_depth_block_, depth_block) >= 0;
  Range steps = blocking_.steps_of(depth_block);
  strip_.step_count = steps.size();
  // Along one axis, the first block's list serves all, from another origin.
  if (const Nest& depth = mapping_.depth.nest; depth.size() == 1 && mapping_.form != Form::dot) {
    step_origin_ = {steps.first * depth[0].strides[kA], steps.first * depth[0].strides[kB]};
    if (has_list) return;
    steps = blocking_.steps_of(0);
  }
  list_vector_steps(steps);
  if (blocking_.packs_a) {
    const Index pitch = round_up(mapping_.tile_rows, floats_.lanes);
    for (Index i = 0; i < steps.size(); ++i) {
      tables_.a_steps[i] = std::exchange(tables_.steps[i].a, i * pitch);
    }
  }
  if (mapping_.packs_b) {
    const Index pitch = mapping_.tile_columns * floats_.lanes;
    for (Index i = 0; i < steps.size(); ++i) {
      tables_.steps[i].b = i * pitch;
    }
  }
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
  if (blocking_.packs_a) list_a_lanes(strips);
}

/// Moves the listed rows' offsets in a to the lanes that pack them, and points the rows at those.
void Worker::list_a_lanes(Range strips) {
  const Index lanes = round_up(mapping_.tile_rows, floats_.lanes);
  Index* used = tables_.a_used;
  Place* first = tables_.rows;
  for (Index strip = 0; strip < strips.size(); ++strip) {
    const Index count = mapping_.height(strips.first + strip);
    for (Index lane = 0; lane < lanes; ++lane) {
      tables_.a_lanes[strip * lanes + lane] = first[std::min(lane, count - 1)].a;
    }
    for (Index lane = 0; lane < lanes; lane += floats_.lanes) {
      *used++ = std::clamp<Index>(count - lane, 1, floats_.lanes);
    }
    for (Index row = 0; row < count; ++row) {
      first++->a = strip * blocking_.a_panel + row;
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

}  // namespace graft::native
