#include "streams/lrn.hpp"

#include <cstring>

namespace graft::native {

Normalisation::Normalisation(const Lrn::Params& params, const std::vector<Operand>& operands,
                             const Machine& machine)
    : host_(machine.host),
      floats_(&machine.streams().floats(operands[0].dtype)),
      gradient_(operands.size() == 3),
      bytes_(bytes_of(operands[0].dtype)),
      restaging_(operands, operands.back().axis_order(), machine),
      lines_(operands[0].shape, operands.back().axis_order(), 1) {
  const Index channels = lines_.length;
  tile_.before = std::min((params.size - 1) / 2, channels - 1);
  tile_.after = std::min(params.size / 2, channels - 1);
  tile_.scale = params.alpha / static_cast<double>(params.size);
  tile_.beta = params.beta;
  tile_.bias = params.bias;

  // A tile's operands and two planes fit the first cache.
  const Index positions = std::max<Index>(machine.l1_bytes / 5 / bytes_ / channels, 1);
  const Index padding = round_up(tile_.after, kMaxLanes);
  if (lines_.inner == 1) {
    tile_.rows = std::min(positions, lines_.outer);
    tile_.width = tile_.stride = channels;
    tile_.pitch = round_up(channels, kMaxLanes) + padding;
    tile_.step = 1;
    margin_bytes_ = padding * bytes_;
    tile_count_ = divide_up(lines_.outer, tile_.rows);
  } else {
    // Shorter runs of each channel would defeat the prefetcher.
    constexpr Index kLeastWidth = 256;
    tile_.rows = channels;
    tile_.width = round_up(even_size(lines_.inner, std::max(positions, kLeastWidth)), kMaxLanes);
    tile_.stride = lines_.inner;
    tile_.pitch = tile_.step = tile_.width;
    margin_bytes_ = tile_.after * tile_.pitch * bytes_;
    tile_count_ = lines_.outer * divide_up(lines_.inner, tile_.width);
  }
  plane_bytes_ = tile_.rows * tile_.pitch * bytes_ + 2 * margin_bytes_;

  const auto vectors =
      static_cast<double>(divide_up(operands[0].size(), machine.floats(operands[0].dtype).lanes));
  const auto vector_cycles =
      static_cast<double>(20 + tile_.before + tile_.after);  // Mostly a power.
  task_count_ = std::min(machine.task_count(vectors * vector_cycles), tile_count_);
}

std::size_t Normalisation::workspace_bytes() const {
  return restaging_.workspace_bytes(2 * plane_bytes_ *
                                    (task_count_ == 1 ? 1 : host_.thread_count()));
}

void Normalisation::run(const plugin::Call& call) const {
  restaging_.run(call, [&](const Restaging::Addresses& at, std::byte* scratch) {
    host_.parallel_for(task_count_, [&](Index task, std::size_t slot) {
      std::byte* const planes = scratch + slot * 2 * plane_bytes_;
      std::memset(planes, 0, (gradient_ ? 2 : 1) * plane_bytes_);
      const Range tiles = Range{0, tile_count_}.part(task, task_count_);
      for (Index index = tiles.first; index < tiles.last; ++index) {
        run_tile(at, index, planes);
      }
    });
  });
}

void Normalisation::run_tile(const Restaging::Addresses& at, Index index, std::byte* slot) const {
  LrnTile tile = tile_;
  Index offset = 0;
  if (lines_.inner == 1) {
    const Range rows = Range{0, lines_.outer}.piece(index * tile.rows, tile.rows);
    tile.rows = rows.size();
    offset = rows.first * lines_.length;
  } else {
    const Index across = divide_up(lines_.inner, tile.width);
    const Range columns = Range{0, lines_.inner}.piece(index % across * tile.width, tile.width);
    tile.width = columns.size();
    offset = index / across * lines_.length * lines_.inner + columns.first;
  }
  offset *= bytes_;
  floats_->lrn(
      tile, {at[0] + offset, gradient_ ? at[1] + offset : nullptr, at[gradient_ ? 2 : 1] + offset,
             slot + margin_bytes_, slot + plane_bytes_ + margin_bytes_});
}

}  // namespace graft::native
