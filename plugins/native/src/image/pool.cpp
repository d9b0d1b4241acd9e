#include "image/pool.hpp"

#include "image/geometry.hpp"

namespace graft::native {
namespace {

constexpr std::size_t kX = 0, kY = 1, kDx = 2;

PoolOffsets named(const Offsets& offsets) { return {offsets[kX], offsets[kY], offsets[kDx]}; }

}  // namespace

void Pooling::Dimension::find_segments() {
  // The taps that lie before an edge, for the window at a position.
  const auto taps_before = [&](Index edge, Index position) {
    return std::min(divide_up(std::max<Index>(edge + padding - position * stride, 0), dilation),
                    taps);
  };
  // The first position at which fewer taps than `count` do.
  const auto next_change = [&](Index edge, Index count) {
    return count == 0 ? positions : divide_up(edge + padding - (count - 1) * dilation, stride);
  };
  for (Index first = 0; first < positions;) {
    const Range inside{taps_before(0, first), taps_before(input, first)};
    const Index last =
        std::min({positions, next_change(0, inside.first), next_change(input, inside.last)});
    segments.push_back({{first, last}, inside});
    first = last;
  }
}

bool Pooling::Dimension::covers_input_once() const {
  return stride == taps && (taps == 1 || dilation == 1) && positions * taps >= padding + input;
}

Pooling::Pooling(const MaxPool::Params& params, const std::vector<Operand>& operands,
                 const Machine& machine)
    : host_(machine.host),
      floats_(&machine.floats(operands[kX].dtype)),
      gradient_(operands.size() > kDx) {
  const Operand& x = operands[kX];
  const Operand& y = operands[kY];
  Index most_taps = 1;
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    Dimension dimension{
        .positions = y.shape[axis],
        .input = x.shape[axis],
        .strides = {x.strides[axis], y.strides[axis], gradient_ ? operands[kDx].strides[axis] : 0}};
    if (axis >= kSpatial) {
      dimension.taps = params.size[axis - kSpatial];
      dimension.stride = params.window.stride[axis - kSpatial];
      dimension.dilation = params.window.dilation[axis - kSpatial];
      dimension.padding = params.window.pad_before[axis - kSpatial];
    }
    dimension.find_segments();
    accumulates_ = accumulates_ || (gradient_ && dimension.overlaps());
    most_taps *= std::min(dimension.taps, dimension.input);
    dimensions_.push_back(std::move(dimension));
  }
  if (gradient_ && !std::ranges::all_of(dimensions_, &Dimension::covers_input_once)) {
    zero_ = MapKernel::zero(operands[kDx], machine);
  }
  slot_bytes_ = taps_bytes_ = round_up(most_taps * Index{sizeof(PoolOffsets)}, kCacheLine);
  choose_loop_order(x);
  if (!gradient_ && !pairs_) choose_padded_lines(machine);
  for (const Dimension& dimension : dimensions_) {
    region_count_ *= std::ssize(dimension.segments);
  }
  choose_tasks(y.size() * most_taps, machine);
}

void Pooling::choose_loop_order(const Operand& x) {
  const Axes memory_order = x.axis_order();
  order_.assign(memory_order.begin(), memory_order.end());
  std::ranges::stable_partition(order_,
                                [&](std::size_t axis) { return dimensions_[axis].positions == 1; });
  const Dimension& inner = dimensions_[order_.back()];
  pairs_ = order_.back() + 1 == x.rank() && inner.taps == 2 && inner.stride == 2 &&
           inner.dilation == 1 && inner.padding == 0 && 2 * inner.positions <= inner.input &&
           inner.strides[kX] == 1 && (!gradient_ || inner.strides[kDx] == 1);
}

/// If it takes them, the inner axis is left as one of single taps, which the first turn walks.
void Pooling::choose_padded_lines(const Machine& machine) {
  Dimension& inner = dimensions_[order_.back()];
  const Index window = (inner.taps - 1) * inner.dilation + 1;
  const Index reach = (inner.positions - 1) * inner.stride + window;
  const auto windowed_axes = std::ranges::count_if(
      dimensions_, [](const Dimension& dimension) { return dimension.taps > 1; });
  // Otherwise much of the first turn would be wasted, or much of a line would be padding.
  const bool is_dense = window >= inner.stride && std::max(reach, inner.padding) <= 4 * inner.input;
  if (inner.taps == 1 || inner.strides[kX] != 1 || windowed_axes < 2 || !is_dense) return;

  const Index pitch = round_up(std::max(reach, inner.padding + inner.input), floats_->lanes);
  const Index count = std::max<Index>(machine.l1_bytes / 4 / (pitch * floats_->bytes), 1);
  padded_ = {count,       pitch,           inner.padding,
             inner.input, inner.positions, {inner.stride, inner.strides[kY], 0}};
  for (Index tap = 0; tap < inner.taps; ++tap) {
    padded_->taps.push_back({tap * inner.dilation, 0, 0});
  }
  slot_bytes_ += round_up(count * pitch * floats_->bytes, kCacheLine);
  inner = {.positions = 1, .input = 1, .strides = inner.strides};
  inner.find_segments();
}

void Pooling::choose_tasks(Index taps, const Machine& machine) {
  const double vector_cycles = gradient_ ? 8 : 4;
  const Index wanted =
      machine.task_count(vector_cycles * static_cast<double>(divide_up(taps, floats_->lanes)));
  // The outermost axis that is long enough. Overlapping windows must stay in one task and order.
  for (const std::size_t axis : order_) {
    const Index tasks = std::min(wanted, dimensions_[axis].positions);
    if (tasks <= task_count_ || (accumulates_ && axis >= kSpatial)) continue;
    shared_axis_ = axis;
    task_count_ = tasks;
  }
}

std::size_t Pooling::workspace_bytes() const {
  return std::max(
      static_cast<std::size_t>(slots_bytes(slot_bytes_, static_cast<Index>(host_.thread_count()))),
      zero_ ? zero_->workspace_bytes() : 0);
}

void Pooling::run(const plugin::Call& call) const {
  if (zero_) run_on(*zero_, workspace_of(call), call.data<void>(kDx));
  host_.parallel_for(task_count_, [&](Index task, std::size_t slot) {
    const Range share = Range{0, dimensions_[shared_axis_].positions}.part(task, task_count_);
    std::byte* const own = workspace_of(call) + slot * slot_pitch(slot_bytes_);
    if (padded_) {
      // Windows with no taps give what padding stands for.
      std::byte* const lines = own + taps_bytes_;
      floats_->pool.forward({1, padded_->count * padded_->pitch, {}, {1, 1, 0}, nullptr, 0, false},
                            {lines, lines, nullptr});
    }
    visit_regions(call, share, own);
  });
}

void Pooling::visit_regions(const plugin::Call& call, Range share, std::byte* slot) const {
  for (Index index = 0; index < region_count_; ++index) {
    Region region;
    auto rest = static_cast<std::size_t>(index);
    for (std::size_t axis = dimensions_.size(); axis-- > 0;) {
      const std::vector<Segment>& segments = dimensions_[axis].segments;
      region[axis] = segments[rest % segments.size()];
      rest /= segments.size();
    }
    Range& shared = region[shared_axis_].positions;
    shared = {std::max(shared.first, share.first), std::min(shared.last, share.last)};
    if (shared.size() > 0) pool_region(call, region, slot);
  }
}

/// Lists a window's taps in row-major order, from its first tap within x. Returns how many.
Index Pooling::list_taps(const Region& region, PoolOffsets* taps) const {
  std::array<Axis, kMaxAxes> window;
  for (std::size_t axis = 0; axis < dimensions_.size(); ++axis) {
    const Dimension& dimension = dimensions_[axis];
    const Index count = pairs_ && axis == order_.back() ? 1 : region[axis].taps.size();
    if (count == 0) return 0;
    window[axis] = {count,
                    {stride_times(dimension.strides[kX], dimension.dilation, count), 0,
                     stride_times(dimension.strides[kDx], dimension.dilation, count)}};
  }
  const std::span<const Axis> nest = std::span(window).first(dimensions_.size());
  for_each_position(nest, {0, volume(nest)},
                    [&](const Offsets& at, Index /*turn*/) { *taps++ = named(at); });
  return volume(nest);
}

void Pooling::pool_region(const plugin::Call& call, const Region& region, std::byte* slot) const {
  auto* const taps = reinterpret_cast<PoolOffsets*>(slot);
  const Index tap_count = list_taps(region, taps);
  Offsets start{};
  std::array<Axis, kMaxAxes> loops;
  for (std::size_t i = 0; i < order_.size(); ++i) {
    const Dimension& dimension = dimensions_[order_[i]];
    const auto [positions, inside] = region[order_[i]];
    const Index input =
        positions.first * dimension.stride + inside.first * dimension.dilation - dimension.padding;
    // Windows that hold only padding have no place in x.
    const Index step = tap_count == 0 ? 0 : stride_times(1, dimension.stride, dimension.positions);
    const auto [x, y, dx] = dimension.strides;
    loops[i] = {positions.size(), {x * step, y, dx * step}};
    advance(start, {1, {0, y, 0}}, positions.first);
    advance(start, {1, {x, 0, dx}}, tap_count == 0 ? 0 : input);
  }
  const Axis along = loops[order_.size() - 1];
  std::span<Axis> outer = merge_in_place(std::span<Axis>(loops).first(order_.size() - 1));
  const Axis line = outer.empty() ? Axis{1, {}} : outer.back();
  if (!outer.empty()) outer = outer.first(outer.size() - 1);

  const PoolLines job{line.extent, along.extent, named(line.strides), named(along.strides),
                      taps,        tap_count,    accumulates_};
  const PoolRoutines& routines = pairs_ ? floats_->pool_pairs : floats_->pool;
  const PoolRoutine routine = gradient_ ? routines.gradient : routines.forward;
  for_each_position(outer, {0, volume(outer)}, [&](const Offsets& at, Index /*turn*/) {
    const auto address = [&](std::size_t i) {
      return call.data<std::byte>(i) + (start[i] + at[i]) * floats_->bytes;
    };
    const PoolOperands operands{address(kX), address(kY), gradient_ ? address(kDx) : nullptr};
    if (padded_) {
      pool_in_two_turns(job, operands, slot + taps_bytes_);
    } else {
      routine(job, operands);
    }
  });
}

void Pooling::pool_in_two_turns(const PoolLines& job, const PoolOperands& operands,
                                std::byte* lines) const {
  const PaddedLines& padded = *padded_;
  const Index bytes = floats_->bytes;
  const Index at_once = even_size(job.lines, padded.count);
  for (Index first = 0; first < job.lines; first += at_once) {
    const Index count = std::min(at_once, job.lines - first);
    const auto* const x = static_cast<const std::byte*>(operands.x) + first * job.line.x * bytes;
    auto* const y = static_cast<std::byte*>(operands.y) + first * job.line.y * bytes;
    floats_->pool.forward({count,
                           padded.input,
                           {job.line.x, padded.pitch, 0},
                           {1, 1, 0},
                           job.taps,
                           job.tap_count,
                           false},
                          {x, lines + padded.padding * bytes, nullptr});
    floats_->pool.forward({count,
                           padded.positions,
                           {padded.pitch, job.line.y, 0},
                           padded.window,
                           padded.taps.data(),
                           std::ssize(padded.taps),
                           false},
                          {lines, y, nullptr});
  }
}

}  // namespace graft::native
