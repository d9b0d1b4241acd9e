#include "image/sliding.hpp"

#include <algorithm>
#include <cstring>

namespace graft::native {
namespace {

Spread spread_of(const ConvolutionGeometry& geometry, const Machine& machine) {
  return ChannelVectors::spread_of(geometry, machine.floats(geometry.w.dtype));
}

/// The last axis's window, if a run can take all its taps at once.
std::optional<SlidingWindow> whole_window(const ConvolutionGeometry& geometry) {
  const std::size_t axis = geometry.w.rank() - 1 - kSpatial;
  const Window& window = geometry.params.window;
  const Index taps = geometry.w.shape.back();
  const Index stride = window.stride[axis];
  const auto [least, most] = std::minmax(window.pad_before[axis], window.pad_after[axis]);
  if (window.dilation[axis] != 1) return std::nullopt;
  // What a data gradient reads is padded by the taps that the image's padding does not cover.
  const bool backward = geometry.pass == Pass::data_gradient;
  if ((backward ? taps - 1 - least : most) > taps / 2) return std::nullopt;
  const bool scatters = backward && stride > 1;
  if (scatters && window.pad_before[axis] != 1) return std::nullopt;
  return SlidingWindow{taps, stride, scatters};
}

/// Null if there are none.
const SlidingRoutines* routines_for(const ConvolutionGeometry& geometry, const Machine& machine) {
  constexpr SlidingWindow kAny{1, 1};
  const auto spread = static_cast<std::size_t>(spread_of(geometry, machine));
  const std::span<const SlidingRoutines> all = machine.images(geometry.w.dtype).sliding[spread];
  for (const SlidingWindow window : {whole_window(geometry).value_or(kAny), kAny}) {
    const auto found = std::ranges::find(all, window, &SlidingRoutines::window);
    if (found != all.end()) return &*found;
  }
  return nullptr;
}

Layout wanted_weights(const ConvolutionGeometry& geometry) {
  const Layout& w = geometry.w;
  return geometry.pass == Pass::filter_gradient ? Layout::dense(w.dtype, w.shape) : w;
}

std::vector<Index> sorted_rows(std::span<const SlidingTap> taps) {
  std::vector<Index> rows(taps.size());
  std::ranges::transform(taps, rows.begin(), &SlidingTap::source);
  std::ranges::sort(rows);
  return rows;
}

Index floor_to_power_of_two(Index count) {
  return static_cast<Index>(std::bit_floor<std::uint64_t>(std::max<Index>(count, 1)));
}

}  // namespace

bool Sliding::suits(const ConvolutionGeometry& geometry, const Machine& machine) {
  const FloatRoutines& floats = machine.floats(geometry.w.dtype);
  const Index lanes = floats.lanes;
  const double used = fullness(ChannelVectors::channels_together(geometry, floats), lanes);
  if (routines_for(geometry, machine) == nullptr) return false;
  if (spread_of(geometry, machine) != Spread::single) return used >= 0.5;
  // Register tiles do as well on groups that fill them. One group leaves the direct method more
  // ways to fill its vectors.
  const Index groups = geometry.params.groups;
  const Index vectors = divide_up(geometry.target().shape[1] / groups, lanes);
  if (groups > 1) return vectors <= kMaxTileColumns && used > 0.5;
  return vectors == 1 && used >= 0.75;
}

Sliding::Sliding(const ConvolutionGeometry& geometry, const Machine& machine,
                 const OptionalEpilogue& epilogue)
    : InterleavedConvolution(geometry, wanted_weights(geometry), machine, epilogue,
                             spread_of(geometry, machine) == Spread::single),
      machine_(machine),
      floats_(machine.floats(geometry.w.dtype)),
      source_(staged().source()),
      result_(staged().target()),
      vectors_(staged(), machine),
      routines_(*routines_for(geometry, machine)) {
  list_lines();
  list_runs();
  size_boxes();
  share_out();
}

/// The data gradient's pixels lie a stride apart, since only those share their taps, unless
/// its window scatters. It meets the taps of the last axis in reverse order.
Sliding::Part Sliding::run_along(std::size_t axis, Index first, Index pixels,
                                 SlidingWindow own) const {
  const Window& window = staged().params.window;
  const Shape& w = staged().w.shape;
  const Index stride = window.stride[axis - kSpatial];
  const bool backward = staged().pass == Pass::data_gradient;
  const bool is_turned = backward && axis + 1 == w.size();
  const Index tap_step = element_count(w.subrange(axis + 1, w.size())) * floats_.lanes;
  const Index spacing = backward ? 1 : stride / own.stride;
  Part run{first * result_.strides[axis], pixels, {}};
  for (Index tap = backward ? own.taps - 1 : 0; tap < w[axis]; tap += own.taps) {
    const Index shift =
        own.scatters ? 0
                     : tap * window.dilation[axis - kSpatial] - window.pad_before[axis - kSpatial];
    if (backward && (first - shift) % stride != 0) continue;
    const Index start = backward ? (first - shift) / stride : first * stride + shift;
    unsigned inside = 0;
    for (Index i = 0; i < own.reach(pixels); ++i) {
      const Index position = start + i * spacing;
      if (position >= 0 && position < source_.shape[axis]) inside |= 1U << i;
    }
    if (inside == 0) continue;
    const Index place = is_turned ? w[axis] - 1 - tap : tap;
    run.taps.push_back({start * source_.strides[axis], place * tap_step, inside});
  }
  return run;
}

void Sliding::list_lines() {
  line_parts_ = {{0, 1, {{0, 0, 1}}}};
  for (std::size_t axis = kSpatial; axis + 1 < result_.rank(); ++axis) {
    for (const Part& outer : std::exchange(line_parts_, {})) {
      for (Index position = 0; position < result_.shape[axis]; ++position) {
        const Part inner = run_along(axis, position, 1, {1, 1});
        Part& line = line_parts_.emplace_back(Part{outer.result + inner.result, 1, {}});
        for (const SlidingTap& first : outer.taps) {
          for (const SlidingTap& second : inner.taps) {
            line.taps.push_back({first.source + second.source, first.weight + second.weight, 1});
          }
        }
      }
    }
  }
  for (std::size_t i = 0; i < line_parts_.size(); ++i) {
    Part& line = line_parts_[i];
    const Part& next = line_parts_[std::min(i + 1, line_parts_.size() - 1)];
    std::ranges::set_difference(sorted_rows(next.taps), sorted_rows(line.taps),
                                std::back_inserter(line.ahead));
    lines_.push_back({line.result, next.result, line.taps, line.ahead});
  }
}

void Sliding::list_runs() {
  const std::size_t axis = result_.rank() - 1;
  const Index width = result_.shape[axis];
  const Index stride = staged().params.window.stride[axis - kSpatial];
  const bool backward = staged().pass == Pass::data_gradient;
  const SlidingWindow window = routines_.window;
  const Index spacing = backward && !window.scatters ? std::min(stride, width) : 1;
  const bool reads_neighbours = backward || window.taps > 1;
  source_step_ =
      reads_neighbours ? source_.strides[axis] : stride_times(source_.strides[axis], stride, width);
  result_step_ = result_.strides[axis] * spacing;
  const Index length =
      round_up(even_size(divide_up(width, spacing), kMaxRunPixels), window.scatters ? stride : 1);
  for (Index start = 0; start < width; start += length * spacing) {
    for (Index first = start; first < std::min(start + spacing, width); ++first) {
      runs_.push_back(
          run_along(axis, first, std::min(length, divide_up(width - first, spacing)), window));
    }
  }
}

/// A box takes some vectors of a run down a band of lines, and so finds their weights and most rows
/// in the first cache.
void Sliding::size_boxes() {
  // Each band reads again the rows that it shares with the last.
  constexpr Index kBandLines = 14;
  // An even count lets two threads split an image as the layers around it do.
  const Index lines = std::ssize(lines_);
  bands_ = std::min(round_up(divide_up(lines, kBandLines), 2), lines);
  // Asking ahead only costs time while images are near. A filter gradient writes nothing, so its
  // reads keep up until they come from main memory, or until a lone thread has half as much to
  // read.
  const Index image_bytes = staged().image_bytes();
  const Index strain = machine_.host.thread_count() == 1 ? 2 : 1;
  fetches_ =
      sums_filters() ? machine_.is_far(strain * image_bytes) : image_bytes > 4 * machine_.l2_bytes;

  const Index rows =
      staged().w.size() / staged().w.shape[0] / staged().w.shape[1] / staged().w.shape.back();
  const Index pixels = (rows + 1) * routines_.window.reach(runs_.front().pixels);
  const Index bytes = pixels * floats_.lanes * floats_.bytes + vectors_.vector_bytes();
  box_vectors_ = std::max<Index>(machine_.l1_bytes * 3 / 4 / bytes, 1);
}

void Sliding::share_out() {
  // Sums of weights are written at each run, so they must be nearer than weights that are read.
  const Index room = sums_filters() ? machine_.l1_bytes / 2 : machine_.l2_bytes / 4;
  // A vector that steps back must be in the same task as the one before it.
  const Index most_blocks = vectors_.spread() == Spread::own ? 1 : vectors_.count();
  blocks_ = floor_to_power_of_two(std::min(2 * vectors_.weight_bytes() / room, most_blocks));

  const Index pixels = result_.size() / result_.shape[1];
  const Index weights = vectors_.weight_bytes() / floats_.bytes / floats_.lanes;
  const double cycles = static_cast<double>(pixels) * static_cast<double>(weights);
  if (!sums_filters()) {
    shares_ = divide_up(machine_.task_count(cycles), blocks_);
    return;
  }
  // Each share zeroes and adds up a copy of the weights. Threads play no part, so that bits repeat.
  constexpr double kLeastCycles = 3e4;
  const double tasks = std::min<double>(cycles / kLeastCycles, Mapping::kMostSplits);
  shares_ = floor_to_power_of_two(static_cast<Index>(tasks) / blocks_);
}

std::vector<plugin::Packing> Sliding::packings() const {
  if (!has_constant_weights()) return {};
  const Dims format{floats_.lanes, staged().params.groups, staged().pass == Pass::forward ? 0 : 1};
  return {{kB, "sliding" + to_string(format), static_cast<std::size_t>(vectors_.weight_bytes())}};
}

void Sliding::pack(graft_buffer source, graft_buffer packed) const {
  pack_weights(plugin::address_of<std::byte>(packed), plugin::address_of<std::byte>(source));
}

template <class Work>
void Sliding::share_vectors(Index passes, Work work) const {
  // To transpose a line, or to fetch it from another core.
  constexpr Index kLineCycles = 4;
  const Index cycles = passes * vectors_.weight_bytes() / kCacheLine * kLineCycles;
  const Index tasks =
      vectors_.spread() == Spread::own
          ? 1
          : std::min(machine_.task_count(static_cast<double>(cycles)), vectors_.count());
  machine_.host.parallel_for(tasks, [&](Index task, std::size_t /*slot*/) {
    work(Range{0, vectors_.count()}.part(task, tasks));
  });
}

void Sliding::pack_weights(std::byte* packed, const std::byte* w) const {
  share_vectors(1, [&](Range range) { vectors_.pack(range, packed, w); });
}

Index Sliding::scratch_bytes() const {
  if (has_constant_weights()) return 0;
  return slots_bytes(round_up(vectors_.weight_bytes(), kCacheLine), sums_filters() ? shares_ : 1);
}

void Sliding::compute(const Restaging::Addresses& operands, const Ending& ending,
                      std::byte* scratch) const {
  if (sums_filters()) {
    sum_filter_gradient(operands, scratch);
    return;
  }
  if (!has_constant_weights()) pack_weights(scratch, operands[kB]);
  std::byte* const weights = has_constant_weights() ? operands[kB] : scratch;
  machine_.host.parallel_for(blocks_ * shares_, [&](Index task, std::size_t /*slot*/) {
    do_task(task, {operands[kA], weights, operands[kC], &ending});
  });
}

void Sliding::sum_filter_gradient(const Restaging::Addresses& operands, std::byte* scratch) const {
  const auto sums_of = [&](Index share, Index vector) {
    return scratch + share * slot_pitch(round_up(vectors_.weight_bytes(), kCacheLine)) +
           vector * vectors_.vector_bytes();
  };
  machine_.host.parallel_for(blocks_ * shares_, [&](Index task, std::size_t /*slot*/) {
    const Range range = vectors_of(task);
    std::memset(sums_of(task % shares_, range.first), 0, range.size() * vectors_.vector_bytes());
    do_task(task, {operands[kA], sums_of(task % shares_, 0), operands[kB], nullptr});
  });
  const BlockLoop add = floats_.instruction(Opcode::add);
  share_vectors(shares_, [&](Range range) {
    std::byte* const total = sums_of(0, range.first);
    for (Index share = 1; share < shares_; ++share) {
      add(total, total, sums_of(share, range.first), nullptr,
          range.size() * vectors_.vector_bytes() / floats_.bytes);
    }
    vectors_.unpack(range, operands[kC], scratch);
  });
}

Range Sliding::vectors_of(Index task) const {
  return Range{0, vectors_.count()}.part(task / shares_, blocks_);
}

/// `whole` has the operands and the ending.
void Sliding::do_task(Index task, SlidingBox whole) const {
  const auto& routines = sums_filters() ? routines_.add_filter_gradient : routines_.convolve;
  SlidingBox box = whole;
  const Range vectors = vectors_of(task);
  const Index at_once = even_size(vectors.size(), box_vectors_);
  box.source_step = source_step_;
  box.result_step = result_step_;
  box.terms = source_.shape[1] / staged().params.groups;
  box.term_step = source_.strides[1];
  box.term_weights = vectors_.vector_bytes() / floats_.bytes / box.terms;
  box.picks = vectors_.picks();
  box.channels = source_.shape[1];
  const Index runs = std::ssize(runs_);
  const Range share = Range{0, result_.shape[0] * bands_ * runs}.part(task % shares_, shares_);
  for (Index index = share.first; index < share.last; ++index) {
    const Part& run = runs_[index % runs];
    const Index image = index / runs / bands_;
    const Range band = Range{0, std::ssize(lines_)}.part(index / runs % bands_, bands_);
    box.source =
        static_cast<const std::byte*>(whole.source) + image * source_.strides[0] * floats_.bytes;
    box.result = static_cast<std::byte*>(whole.result) +
                 (image * result_.strides[0] + run.result) * floats_.bytes;
    box.lines = std::span(lines_).subspan(band.first, band.size());
    box.columns = run.taps;
    box.fetches = fetches_ && !run.taps.empty();
    for (Index first = vectors.first; first < vectors.last; first += at_once) {
      box.vectors = vectors_.vectors(vectors.piece(first, at_once));
      routines[run.pixels - 1](box);
    }
  }
}

}  // namespace graft::native
