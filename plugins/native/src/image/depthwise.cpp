#include "image/depthwise.hpp"

#include <algorithm>
#include <cstring>

namespace graft::native {
namespace {

/// [taps..., channels]
Layout taps_first(const Layout& w) {
  Axes order = Axes::iota(w.rank());
  std::ranges::rotate(order, order.begin() + 1);
  return Layout::dense(w.dtype, w.shape, order);
}

/// How many partial sums a filter gradient has. Threads play no part, so that bits repeat.
Index split_count(double cycles) {
  // Each split zeroes and adds up a copy of the weights.
  constexpr double kLeastCycles = 3e4;
  return std::bit_floor(
      static_cast<unsigned>(std::clamp<double>(cycles / kLeastCycles, 1, Mapping::kMostSplits)));
}

}  // namespace

bool Depthwise::suits(const ConvolutionGeometry& geometry, const Machine& machine) {
  const Index channels = geometry.x.shape[1];
  return geometry.params.groups == channels && geometry.y.shape[1] == channels &&
         channels >= std::max<Index>(machine.floats(geometry.x.dtype).lanes, 2);
}

Depthwise::Depthwise(const ConvolutionGeometry& geometry, const Machine& machine,
                     const OptionalEpilogue& epilogue)
    : InterleavedConvolution(geometry, taps_first(geometry.w), machine, epilogue),
      machine_(machine),
      source_(staged().source()),
      result_(staged().target()),
      weights_(taps_first(geometry.w)),
      weight_bytes_(weights_.size() * bytes_of(weights_.dtype)) {
  choose_routines();
  list_lines();
  list_runs();
  cut_boxes();

  const Index channels = weights_.shape[0];
  const Index taps = weights_.size() / channels;
  const double cycles = static_cast<double>(geometry.y.size()) * static_cast<double>(taps) /
                        static_cast<double>(machine.floats(weights_.dtype).lanes);
  const bool sums = geometry.pass == Pass::filter_gradient;
  task_count_ = sums ? split_count(cycles) : machine.task_count(cycles);
}

void Depthwise::choose_routines() {
  const std::size_t axis = weights_.rank() - 1;
  const Window& window = staged().params.window;
  const Index stride = window.stride[axis - kSpatial];
  const bool has_neighbours = window.dilation[axis - kSpatial] == 1 &&
                              (stride == 1 || staged().pass != Pass::data_gradient);
  const std::span<const DepthwiseRoutines> all = machine_.images(weights_.dtype).depthwise;
  routines_ = all.data();
  for (const DepthwiseRoutines& routines : all) {
    if (has_neighbours && routines.taps == weights_.shape[axis] && routines.stride == stride) {
      routines_ = &routines;
    }
  }
}

/// The data gradient's pixels lie a stride apart, since only those share their taps. It meets the
/// taps in reverse order.
Depthwise::Part Depthwise::run_along(std::size_t axis, Index first, Index pixels,
                                     const DepthwiseRoutines& routines) const {
  const Window& window = staged().params.window;
  const Index stride = window.stride[axis - kSpatial];
  const bool backward = staged().pass == Pass::data_gradient;
  const Index reach = (pixels - 1) * routines.stride + routines.taps;
  const Index spacing = backward ? 1 : stride / routines.stride;
  Part run{first * result_.strides[axis], pixels, {}};
  for (Index tap = backward ? routines.taps - 1 : 0; tap < weights_.shape[axis];
       tap += routines.taps) {
    const Index shift = tap * window.dilation[axis - kSpatial] - window.pad_before[axis - kSpatial];
    if (backward && (first - shift) % stride != 0) continue;
    const Index start = backward ? (first - shift) / stride : first * stride + shift;
    unsigned inside = 0;
    for (Index i = 0; i < reach; ++i) {
      const Index position = start + i * spacing;
      if (position >= 0 && position < source_.shape[axis]) inside |= 1U << i;
    }
    if (inside == 0) continue;
    run.taps.push_back({start * source_.strides[axis], tap * weights_.strides[axis], inside});
  }
  return run;
}

void Depthwise::list_lines() {
  const DepthwiseRoutines& single = machine_.images(weights_.dtype).depthwise.front();
  lines_ = {{0, 1, {{0, 0, 1}}}};
  for (std::size_t axis = kSpatial; axis + 1 < result_.rank(); ++axis) {
    for (const Part& outer : std::exchange(lines_, {})) {
      for (Index position = 0; position < result_.shape[axis]; ++position) {
        const Part inner = run_along(axis, position, 1, single);
        Part& line = lines_.emplace_back(Part{outer.result + inner.result, 1, {}});
        for (const DepthwiseTap& first : outer.taps) {
          for (const DepthwiseTap& second : inner.taps) {
            line.taps.push_back({first.source + second.source, first.weight + second.weight, 1});
          }
        }
      }
    }
  }
}

void Depthwise::list_runs() {
  const std::size_t axis = result_.rank() - 1;
  const Index width = result_.shape[axis];
  const Index stride = staged().params.window.stride[axis - kSpatial];
  const bool backward = staged().pass == Pass::data_gradient;
  const Index spacing = backward ? std::min(stride, width) : 1;
  source_step_ = source_.strides[axis] *
                 (backward ? 1 : std::min(stride / routines_->stride, source_.shape[axis]));
  weight_step_ = backward ? -weights_.strides[axis] : weights_.strides[axis];
  result_step_ = result_.strides[axis] * spacing;
  const Index length = even_size(divide_up(width, spacing), kMaxRunPixels);
  for (Index start = 0; start < width; start += length * spacing) {
    for (Index first = start; first < std::min(start + spacing, width); ++first) {
      runs_.push_back(
          run_along(axis, first, std::min(length, divide_up(width - first, spacing)), *routines_));
    }
  }
}

/// A box is a run's way down a band of lines, so that it finds most rows in the first cache.
void Depthwise::cut_boxes() {
  // Each band reads again the rows that it shares with the last.
  constexpr Index kBandLines = 14;
  // An even count lets two threads split an image as the layers around it do.
  const Index lines = std::ssize(lines_);
  const Index bands = std::min(round_up(divide_up(lines, kBandLines), 2), lines);
  boxes_ = {{result_.shape[0], {source_.strides[0], 0, result_.strides[0]}},
            {bands, {0, 1, 0}},
            {std::ssize(runs_), {}}};
}

std::vector<plugin::Packing> Depthwise::packings() const {
  if (!has_constant_weights()) return {};
  return {{kB, "taps first", static_cast<std::size_t>(weight_bytes_)}};
}

void Depthwise::pack(graft_buffer source, graft_buffer packed) const {
  const MapKernel copy = MapKernel::copy(staged().w, weights_, machine_);
  std::vector<std::byte> workspace(copy.workspace_bytes());
  const std::array buffers{source, packed};
  copy.run({buffers.data(), buffer_at(workspace.data())});
}

Index Depthwise::scratch_bytes() const {
  const bool sums = staged().pass == Pass::filter_gradient;
  return sums ? (task_count_ - 1) * round_up(weight_bytes_, kCacheLine) : 0;
}

void Depthwise::compute(const Restaging::Addresses& operands, const Ending& ending,
                        std::byte* scratch) const {
  if (staged().pass == Pass::filter_gradient) {
    sum_filter_gradient(operands, scratch);
    return;
  }
  machine_.host.parallel_for(task_count_, [&](Index task, std::size_t /*slot*/) {
    do_task(task, {operands[kA], operands[kB], operands[kC], &ending});
  });
}

void Depthwise::sum_filter_gradient(const Restaging::Addresses& operands,
                                    std::byte* scratch) const {
  const auto sums_of = [&](Index task) {
    return task == 0 ? operands[kC] : scratch + (task - 1) * round_up(weight_bytes_, kCacheLine);
  };
  machine_.host.parallel_for(task_count_, [&](Index task, std::size_t /*slot*/) {
    std::memset(sums_of(task), 0, weight_bytes_);
    do_task(task, {operands[kA], sums_of(task), operands[kB], nullptr});
  });
  const BlockLoop add = machine_.floats(weights_.dtype).instruction(Opcode::add);
  for (Index task = 1; task < task_count_; ++task) {
    add(operands[kC], operands[kC], sums_of(task), nullptr, weights_.size());
  }
}

/// `whole` has the operands and the ending.
void Depthwise::do_task(Index task, DepthwiseRun whole) const {
  const Index bytes = bytes_of(weights_.dtype);
  const auto& routines =
      staged().pass == Pass::filter_gradient ? routines_->add_filter_gradient : routines_->convolve;
  DepthwiseRun run = whole;
  run.source_step = source_step_;
  run.weight_step = weight_step_;
  run.result_step = result_step_;
  run.channels = weights_.shape[0];
  const Range share = Range{0, volume(boxes_)}.part(task, task_count_);
  for_each_position(boxes_, share, [&](const Offsets& box, Index turn) {
    const Part& part = runs_[turn];
    run.columns = part.taps;
    run.source = static_cast<const std::byte*>(whole.source) + box[kA] * bytes;
    std::byte* const result =
        static_cast<std::byte*>(whole.result) + (box[kC] + part.result) * bytes;
    const Range band = Range{0, std::ssize(lines_)}.part(box[kB], boxes_[1].extent);
    for (const Part& line : std::span(lines_).subspan(band.first, band.size())) {
      run.result = result + line.result * bytes;
      run.rows = line.taps;
      routines[part.pixels - 1](run);
    }
  });
}

}  // namespace graft::native
