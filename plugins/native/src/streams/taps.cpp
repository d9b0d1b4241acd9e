#include "streams/taps.hpp"

#include <ranges>

#include "image/geometry.hpp"
#include "loops/workspace.hpp"

namespace graft::native {

Range TapSweep::Dimension::reaching(Index tap, Range inputs, Range among) const {
  const auto first_at = [&](Index edge) {
    const Index ahead = std::max<Index>(edge + padding - tap * dilation, 0);
    return std::clamp(stride == 1 ? ahead : divide_up(ahead, stride), among.first, among.last);
  };
  return {first_at(inputs.first), first_at(inputs.last)};
}

TapSweep::TapSweep(Direction direction, const Geometry& geometry, const Machine& machine)
    : direction_(direction),
      host_(machine.host),
      floats_(&machine.streams().floats(geometry.image.dtype)),
      bytes_(bytes_of(geometry.image.dtype)),
      target_(direction == Direction::spread ? kImage : kWindows),
      dimensions_(geometry.image.rank() - kSpatial) {
  const auto& [params, image, windows, first_tap_stride, channels_last] = geometry;
  Index tap_stride = first_tap_stride;
  for (std::size_t i = dimensions_.size(); i-- > 0;) {
    const std::size_t axis = kSpatial + i;
    Dimension& d = dimensions_[i];
    d = {image.shape[axis],
         windows.shape[axis],
         params.window.stride[i],
         params.window.dilation[i],
         params.window.pad_before[i],
         {0, params.size[i]},
         {image.strides[axis], windows.strides[axis]},
         tap_stride};
    tap_stride *= params.size[i];
    if (direction == Direction::unfold) continue;
    d.taps.first = std::max<Index>(d.padding - (d.positions - 1) * d.stride, 0) / d.dilation;
    d.taps.last = std::min(d.taps.last, divide_up(d.padding + d.input, d.dilation));
  }
  const Axis channels{image.shape[1], {image.strides[1], windows.strides[1]}};
  if (channels_last) {
    planes_ = {image.shape[0], {image.strides[0], windows.strides[0]}};
    channels_ = channels;
  } else {
    planes_ = {image.shape[0] * channels.extent, channels.strides};
  }
  const Dimension& last = dimensions_.back();
  pairs_ = direction == Direction::spread && last.stride == 2 && last.dilation == 1 &&
           last.strides[kImage] == 1;
  choose_blocks(geometry, machine);
}

Index TapSweep::target_extent(std::size_t axis) const {
  return target_ == kImage ? dimensions_[axis].input : dimensions_[axis].positions;
}

void TapSweep::choose_blocks(const Geometry& geometry, const Machine& machine) {
  constexpr double kCyclesPerByte = 1.0 / 16;  // Short rows fill only part of each vector.
  double moved = static_cast<double>(geometry.windows.size()) * static_cast<double>(bytes_);
  for (const Dimension& dimension : dimensions_) {
    moved *= static_cast<double>(std::max<Index>(dimension.taps.size(), 1));
  }
  const Index tasks = machine.task_count(moved * kCyclesPerByte);
  // What every tap passes over, in both operands. A smaller block spends its time on planning.
  const Index reused = (geometry.image.size() + geometry.windows.size()) * bytes_;
  const Index blocks = round_up(divide_up(reused, machine.l1_bytes), tasks);
  block_planes_ = divide_up(planes_.extent, blocks);
  block_rows_ = divide_up(target_extent(0), divide_up(blocks, planes_.extent));
  row_blocks_ = divide_up(target_extent(0), block_rows_);
  block_count_ = divide_up(planes_.extent, block_planes_) * row_blocks_;
  task_count_ = std::min(tasks, block_count_);
}

void TapSweep::run(void* target, const void* source) const {
  Box box{.loops = {},
          .target = static_cast<std::byte*>(target),
          .source = static_cast<const std::byte*>(source)};
  box.loops.fill({1, {}});
  box.loops.back() = channels_;
  host_.parallel_for(task_count_, [&](Index task, std::size_t /*slot*/) {
    const Range blocks = Range{0, block_count_}.part(task, task_count_);
    for (Index block = blocks.first; block < blocks.last; ++block) {
      run_block(box, block);
    }
  });
}

void TapSweep::run_block(Box box, Index block) const {
  const Range planes =
      Range{0, planes_.extent}.piece(block / row_blocks_ * block_planes_, block_planes_);
  const Range rows =
      Range{0, target_extent(0)}.piece(block % row_blocks_ * block_rows_, block_rows_);
  box.loops[0] = {planes.size(), planes_.strides};
  advance(box.start, planes_, planes.first);
  if (direction_ != Direction::unfold) clear(box, 0, rows);
  visit_taps(box, 0, rows);
}

/// `part` is the target's along this axis.
void TapSweep::visit_taps(const Box& box, std::size_t axis, Range part) const {
  [[assume(axis < GRAFT_MAX_SPATIAL_RANK)]];
  const Dimension& d = dimensions_[axis];
  const Range inputs = target_ == kImage ? part : Range{0, d.input};
  const Range among = target_ == kImage ? Range{0, d.positions} : part;
  for (Index tap = d.taps.first; tap < d.taps.last; ++tap) {
    const Range inside = d.reaching(tap, inputs, among);
    Box inner = box;
    inner.start[kWindows] += tap * d.tap_stride;
    if (direction_ == Direction::unfold) {
      clear(inner, axis, {among.first, inside.first});
      clear(inner, axis, {inside.last, among.last});
    }
    if (inside.size() == 0) continue;
    inner.start[kImage] +=
        (inside.first * d.stride + tap * d.dilation - d.padding) * d.strides[kImage];
    inner.start[kWindows] += inside.first * d.strides[kWindows];
    inner.loops[1 + axis] = {
        inside.size(),
        {stride_times(d.strides[kImage], d.stride, inside.size()), d.strides[kWindows]}};
    if (axis + 1 < dimensions_.size()) {
      visit_taps(inner, axis + 1, {0, target_extent(axis + 1)});
    } else if (pairs_ && tap + 1 < d.taps.last && d.reaching(tap + 1, inputs, among) == inside) {
      move(floats_->add_pairs, inner);
      ++tap;
    } else {
      move(direction_ == Direction::unfold ? floats_->copy : floats_->add, inner);
    }
  }
}

/// Clears part of the target along one axis, and all of it along later ones, with all their taps.
void TapSweep::clear(const Box& box, std::size_t axis, Range part) const {
  if (part.size() == 0) return;
  Box cleared = box;
  cleared.start[1 - target_] = 0;
  cleared.start[target_] += part.first * dimensions_[axis].strides[target_];
  for (std::size_t i = axis; i < dimensions_.size(); ++i) {
    cleared.loops[1 + i] = {i == axis ? part.size() : target_extent(i), dimensions_[i].strides};
  }
  for (Axis& loop : cleared.loops) {
    loop.strides[1 - target_] = 0;
  }
  const Index step = dimensions_.back().tap_stride;
  const Index taps = direction_ == Direction::unfold ? dimensions_[axis].tap_stride / step : 1;
  for (Index tap = 0; tap < taps; ++tap) {
    move(floats_->zero, cleared);
    cleared.start[kWindows] += step;
  }
}

void TapSweep::move(SweepRoutine routine, Box box) const {
  const std::size_t source = 1 - target_;
  std::span<Axis> loops = merge_in_place(std::span<Axis>(box.loops));
  Sweep sweep{.loops = {}, .partner = dimensions_.back().tap_stride};
  for (Sweep::Loop& loop : std::views::reverse(sweep.loops)) {
    loop = {1, 0, 0};
    if (loops.empty()) continue;
    loop = {loops.back().extent, loops.back().strides[target_], loops.back().strides[source]};
    loops = loops.first(loops.size() - 1);
  }
  for_each_position(loops, {0, volume(loops)}, [&](const Offsets& at, Index /*turn*/) {
    routine(sweep, box.target + (box.start[target_] + at[target_]) * bytes_,
            box.source + (box.start[source] + at[source]) * bytes_);
  });
}

}  // namespace graft::native
