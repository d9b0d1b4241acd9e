#include "image/batchwise.hpp"

#include <cstring>

#include "image/direct.hpp"

namespace graft::native {
namespace {

Index image_size(const Layout& images) { return images.size() / images.shape[0]; }

/// Whether each image's elements lie together, in any order.
bool is_compact(const Layout& images) {
  const std::size_t rank = images.rank();
  const Layout one{images.dtype, images.shape.subrange(1, rank), images.strides.subrange(1, rank)};
  return one.is_dense(one.axis_order());
}

double cycles_of(const ConvolutionGeometry& geometry, Index lanes) {
  // Two multiply-adds a cycle, but for the narrow tiles at an image's corners.
  constexpr double kProductCycles = 0.55;
  constexpr double kTransposingCycles = 3;
  const Index pixels = image_size(geometry.y) / geometry.y.shape[1];
  const double each =
      kProductCycles * static_cast<double>(pixels * geometry.w.size()) +
      kTransposingCycles * static_cast<double>(image_size(geometry.x) + image_size(geometry.y));
  return each * static_cast<double>(divide_up(geometry.x.shape[0], lanes));
}

}  // namespace

bool Batchwise::suits(const ConvolutionGeometry& geometry, const Machine& machine) {
  // Each vector of images is one task.
  constexpr Index kLeastVectors = 4;
  // Regions may be about as many as the taps, and each lists its terms.
  constexpr Index kMostSteps = 1 << 14;
  // The direct method's estimate leaves out its waits for the caches.
  constexpr double kWaiting = 1.1;
  const FloatRoutines& floats = machine.floats(geometry.w.dtype);
  const Index batch = geometry.x.shape[0];
  if (geometry.pass == Pass::filter_gradient || geometry.params.groups != 1 || floats.lanes == 1 ||
      batch < kLeastVectors * floats.lanes || !is_compact(geometry.x) || !is_compact(geometry.y)) {
    return false;
  }
  // The other methods do as well if the result's channels nearly fill their vectors.
  constexpr double kFullEnough = 0.8;
  if (fullness(geometry.target().shape[1], floats.lanes) > kFullEnough) return false;
  const Index terms = geometry.w.size() / geometry.target().shape[1];
  const Index taps = terms / geometry.source().shape[1];
  return geometry.image_bytes() / batch * floats.lanes <= machine.l2_bytes / 2 &&
         terms <= kMostSteps / taps &&
         cycles_of(geometry, floats.lanes) <
             kWaiting * DirectConvolution::cycles_of(geometry, machine);
}

Batchwise::Batchwise(const ConvolutionGeometry& geometry, const Machine& machine,
                     const OptionalEpilogue& epilogue)
    : machine_(machine), floats_(machine.floats(geometry.w.dtype)), geometry_(geometry) {
  const Layout& source = geometry.source();
  const Layout& result = geometry.target();
  const Index lanes = floats_.lanes;
  const std::size_t result_axis = geometry.pass == Pass::forward ? 0 : 1;
  for (Index i = 0; i < result.shape[1]; ++i) {
    channels_.push_back(
        {i * geometry.w.strides[result_axis], 0, i * result.strides[1] * lanes, 0, 1});
  }
  list_regions();
  task_count_ =
      std::min(machine.task_count(cycles_of(geometry, lanes)), divide_up(result.shape[0], lanes));
  slot_.reserve(image_size(source) * lanes * floats_.bytes);
  result_offset_ = slot_.reserve(image_size(result) * lanes * floats_.bytes);
  if (!epilogue) return;
  // Channels are a tile's rows here, and a residual does not lie like the slot.
  const std::optional<EndingPlan> ending = EndingPlan::along_channels(*epilogue);
  if (ending && !ending->residual) {
    ending_ = ending;
    std::swap(ending_->row_bias, ending_->column_bias);
  } else {
    epilogue_.emplace(*epilogue, machine);
  }
}

void Batchwise::list_regions() {
  const Strides& source = geometry_.source().strides;
  const Strides& w = geometry_.w.strides;
  const Strides& result = geometry_.target().strides;
  const Index lanes = floats_.lanes;
  const std::size_t source_axis = geometry_.pass == Pass::forward ? 1 : 0;
  regions_ = {Region::of_channels(geometry_, {source[1] * lanes, w[source_axis]})};
  for (std::size_t axis = kSpatial; axis < w.size(); ++axis) {
    const std::vector<Region> along =
        Region::along(geometry_, axis, {source[axis] * lanes, w[axis], result[axis] * lanes});
    for (const Region& outer : std::exchange(regions_, {})) {
      for (const Region& inner : along) {
        regions_.push_back(outer.combined_with(inner));
      }
    }
  }
  for (Region& region : regions_) {
    for (Place& pixel : region.pixels) {
      pixel = {0, pixel.a, pixel.c, 0, static_cast<std::int32_t>(lanes)};
    }
    for (Step& step : region.steps) {
      std::swap(step.a, step.b);
    }
  }
}

std::size_t Batchwise::workspace_bytes() const {
  const Index slots = task_count_ > 1 ? static_cast<Index>(machine_.host.thread_count()) : 1;
  return std::max<std::size_t>(slots_bytes(slot_.size(), slots),
                               epilogue_ ? epilogue_->workspace_bytes() : 0);
}

void Batchwise::run(const plugin::Call& call) const {
  const Range batch{0, geometry_.x.shape[0]};
  machine_.host.parallel_for(task_count_, [&](Index task, std::size_t slot) {
    const Range vectors = Range{0, divide_up(batch.size(), floats_.lanes)}.part(task, task_count_);
    for (Index vector = vectors.first; vector < vectors.last; ++vector) {
      do_images(batch.piece(vector * floats_.lanes, floats_.lanes), call,
                workspace_of(call) + slot * slot_pitch(slot_.size()));
    }
  });
  if (epilogue_) epilogue_->run({call.buffers + kC, call.workspace});
}

void Batchwise::do_images(Range images, const plugin::Call& call, std::byte* slot) const {
  const Layout& source = geometry_.source();
  const Layout& result = geometry_.target();
  const Index lanes = floats_.lanes;
  const CopyRoutine copy = machine_.copy_routine(floats_.bytes);
  // Spare lanes are multiplied too, and subnormal leftovers would be slow.
  if (images.size() < lanes) std::memset(slot, 0, result_offset_);
  copy({image_size(source), images.size(), {lanes, 1}, {1, source.strides[0]}}, slot,
       call.data<std::byte>(kA) + images.first * source.strides[0] * floats_.bytes);
  Strip strip{};
  strip.a = call.data<std::byte>(kB);
  strip.b = slot;
  strip.c = slot + result_offset_;
  strip.alpha = 1;
  Ending ending;
  if (ending_) {
    ending = ending_->bound_to(call.buffers + kC);
    ending.c = strip.c;
    strip.ending = &ending;
  }
  for (const Region& region : regions_) {
    multiply(region, strip);
  }
  copy({images.size(), image_size(result), {result.strides[0], 1}, {1, lanes}},
       call.data<std::byte>(kC) + images.first * result.strides[0] * floats_.bytes, strip.c);
}

void Batchwise::multiply(const Region& region, Strip strip) const {
  // Layers here have few channels, so tiles may be a row lower than FilterPanels allows.
  constexpr Index kLeastRows = 5;
  strip.steps = region.steps.data();
  strip.step_count = std::ssize(region.steps);
  const Index channels = std::ssize(channels_);
  const Index widest = floats_.tile_width(std::min(kLeastRows, channels));
  for (std::span pixels(region.pixels); !pixels.empty();) {
    const Index width = std::min(widest, std::ssize(pixels));
    strip.columns = pixels.data();
    strip.tile_count = std::ssize(pixels) / width;
    const Index strips = divide_up(channels, floats_.tile_height(Form::outer, width));
    for (Index i = 0; i < strips; ++i) {
      const Range rows = Range{0, channels}.part(i, strips);
      strip.rows = &channels_[rows.first];
      strip.first_row = rows.first;
      floats_.tile(Form::outer, rows.size(), width)(strip);
    }
    pixels = pixels.subspan(strip.tile_count * width);
  }
}

}  // namespace graft::native
