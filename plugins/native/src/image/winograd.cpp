#include "image/winograd.hpp"

namespace graft::native {
namespace {

constexpr Index kTaps = 9;

double real(Index count) { return static_cast<double>(count); }

/// The cycles to multiply each vector of weights by `rows` elements. In a network, weights come
/// from main memory, while the multiplications go on.
double product_cycles(double vectors, double rows, const FloatRoutines& floats) {
  constexpr double kBytesPerCycle = 4;
  return vectors * std::max(rows / 2, real(floats.lanes * floats.bytes) / kBytesPerCycle);
}

}  // namespace

const WinogradRoutines* Winograd::choose(const ConvolutionGeometry& geometry,
                                         const Machine& machine) {
  // For each point of a vector, mostly spent on moving it to or from the second cache.
  constexpr double kImageCycles = 3;
  // A filter gradient also clears its points, and transposes the taps.
  const double weight_cycles = geometry.pass == Pass::filter_gradient ? 12 : 6;
  // The direct method is more exact, and needs no other layout.
  constexpr double kClearGain = 0.85;
  if (!has_patches(geometry)) return nullptr;

  const FloatRoutines& floats = machine.floats(geometry.x.dtype);
  const Shape& shape = geometry.target().shape;
  const Index channels = geometry.source().shape[1];
  const Index vectors = divide_up(shape[1], floats.lanes);
  const double pixels = real(element_count(shape) / shape[1]);
  double least = kClearGain * product_cycles(real(kTaps * channels * vectors), pixels, floats);
  const WinogradRoutines* best = nullptr;
  for (const WinogradRoutines& transforms : machine.images(geometry.x.dtype).winograd) {
    const Index points = transforms.side * transforms.side;
    const double patches = real(Patches::count(geometry, transforms.side));
    const double weights = real(points * channels * vectors);
    const double cycles =
        product_cycles(weights, patches, floats) +
        kImageCycles * patches * real(points * (divide_up(channels, floats.lanes) + vectors)) +
        (geometry.has_constant_weights() ? 0 : weight_cycles * weights);
    if (cycles >= least) continue;
    least = cycles;
    best = &transforms;
  }
  return best;
}

Winograd::Winograd(const ConvolutionGeometry& geometry, const WinogradRoutines& transforms,
                   const Machine& machine, const OptionalEpilogue& epilogue)
    : PanelledConvolution(geometry, transforms.side * transforms.side, machine, epilogue),
      transforms_(transforms),
      points_(transforms.side * transforms.side),
      sources_(Patches::of_source(staged(), transforms.side)),
      results_(Patches::of_target(staged(), transforms.side)),
      patch_stride_(round_up(std::max(geometry.x.shape[1], geometry.y.shape[1]), kMaxLanes)) {
  // Each block reads all its weights, and needs this many patches to hide that. It takes more if
  // they are too large for the last cache to hold near.
  const Index least = weight_bytes() > 4 * machine.l2_bytes ? 64 : 30;
  const Index fitting = machine.l2_bytes / 3 / (points_ * patch_stride_ * floats().bytes);
  const Index count = Patches::count(geometry, transforms.side);
  const Index patches = share_out(count, 1, divide_up(count, std::max(fitting, least)));
  point_stride_ = in_odd_lines(patches * patch_stride_ * floats().bytes) / floats().bytes;
  for (Index patch = 0; patch < patches; ++patch) {
    rows_.push_back({patch * patch_stride_, 0, patch * patch_stride_, 0, 1});
  }
}

/// Weights lie as [point][panel][channel][filter], in the order of their use.
void Winograd::store_weights(Index panel, Range channels, const std::byte* taps,
                             std::byte* weights) const {
  const Index width = panels().width();
  transforms_.filters(weights + panel * panels().bytes() + channels.first * width * floats().bytes,
                      matrix_bytes() / floats().bytes, taps, channels.size(), width,
                      staged().pass == Pass::data_gradient);
}

void Winograd::do_block(const Block& block) const {
  const Index patch_bytes = patch_stride_ * floats().bytes;
  std::byte* const points = block.slot + point_stride_ * floats().bytes;
  const Index channels = staged().source().shape[1];
  for (Index i = 0; i < block.units.size(); ++i) {
    transforms_.patch(points + i * patch_bytes, point_stride_,
                      sources_.pixels_of(block.units.first + i, block.source).data(), 0, channels);
  }
  multiply(block);
  const Range filters = panels().filters_of(block.panels);
  for (Index i = 0; i < block.units.size(); ++i) {
    transforms_.results(results_.pixels_of(block.units.first + i, block.result).data(),
                        block.slot + i * patch_bytes, point_stride_, filters.first, filters.last,
                        *block.ending);
  }
}

/// Each point's products take the place of the point before it, which is still in the cache.
void Winograd::multiply(const Block& block) const {
  const Index point_bytes = point_stride_ * floats().bytes;
  const auto weights_of = [&](Index point, Index panel) {
    return block.weights + point * matrix_bytes() + panel * panels().bytes();
  };
  Index turn = 0;
  for (Index point = 0; point < points_; ++point) {
    std::byte* const sums = block.slot + point * point_bytes;
    for (Index panel = block.panels.first; panel < block.panels.last; ++panel) {
      const std::byte* const next = panel + 1 < block.panels.last
                                        ? weights_of(point, panel + 1)
                                        : weights_of((point + 1) % points_, block.panels.first);
      const auto ahead = block.lookahead.share(turn++, points_ * block.panels.size(),
                                               std::span(next, panels().bytes()));
      const Index first = panels().filters_of({panel, panel + 1}).first;
      panels().multiply(panel, std::span(rows_).first(block.units.size()),
                        staged().source().shape[1],
                        {sums + point_bytes, weights_of(point, panel),
                         sums + first * floats().bytes, ahead, false});
    }
  }
}

}  // namespace graft::native
