#include "streams/windows.hpp"

#include "image/geometry.hpp"

namespace graft::native {
namespace {

/// Vectors lie along the channels if those are innermost and fill a good part of one.
bool runs_channels_last(const Layout& layout) {
  constexpr Index kLeastChannels = 4;
  return layout.shape[1] >= kLeastChannels && std::abs(layout.strides[1]) == 1 &&
         !layout.contiguous();
}

Axes order_for(const Layout& input) {
  return runs_channels_last(input) ? channels_last(input.rank()) : Axes::iota(input.rank());
}

/// The layouts follow that of `input`, which is x or y.
TapSweep::Geometry mean_geometry(const AveragePool::Params& params, const Shape& x, const Shape& y,
                                 const Layout& input) {
  const Axes order = order_for(input);
  return {AveragePool::windows(params), Layout::dense(input.dtype, x, order),
          Layout::dense(input.dtype, y, order), 0, runs_channels_last(input)};
}

plugin::Support support_if_global(const AveragePool::Params& params, const Layout& x) {
  for (std::size_t i = 0; i + kSpatial < x.rank(); ++i) {
    if (params.size[i] != x.shape[kSpatial + i] ||
        params.window.pad_before[i] + params.window.pad_after[i] != 0) {
      return {.reason = "needs one window that is the whole image"};
    }
  }
  return support_for(x.dtype);
}

/// For each position along one spatial axis, how many taps count. A window of none holds 0 anyway.
std::vector<double> counts_along(const AveragePool::Params& params, std::size_t i, Index input,
                                 Index positions) {
  const Window& window = params.window;
  if (params.count_padding != 0 || window.pad_before[i] + window.pad_after[i] == 0) {
    return {static_cast<double>(params.size[i])};
  }
  std::vector<double> counts(positions);
  for (Index position = 0; position < positions; ++position) {
    const auto taps_before = [&](Index edge) {
      const Index ahead = edge + window.pad_before[i] - position * window.stride[i];
      return std::clamp<Index>(divide_up(ahead, window.dilation[i]), 0, params.size[i]);
    };
    counts[position] = static_cast<double>(std::max<Index>(taps_before(input) - taps_before(0), 1));
  }
  return counts;
}

/// `layout`, with each axis of extent 1 repeated to fill `shape`.
Layout broadcast(Layout layout, const Shape& shape) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (layout.shape[axis] == 1) layout.strides[axis] = 0;
  }
  layout.shape = shape;
  return layout;
}

Problem<Reduce> spatial_sum(const Problem<AveragePool>& problem) {
  const std::size_t rank = problem.x.rank();
  return {Reduce::over(Reduction::sum, Axes::iota(rank).subrange(kSpatial, rank),
                       identity_program(problem.x.dtype)),
          problem.operands};
}

}  // namespace

TapSweep::Geometry columns_geometry(const Im2Col::Params& params, const Layout& x) {
  Layout windows = Layout::dense(x.dtype, MaxPool::output_shape(params, x.shape));
  const Index positions = windows.strides[1];
  const Index taps = element_count(Shape(std::span(params.size, spatial_rank(x.shape))));
  windows.strides[0] *= taps;
  windows.strides[1] *= taps;
  return {params, Layout::dense(x.dtype, x.shape), windows, positions, false};
}

Division::Division(const AveragePool::Params& params, const Shape& image, const Layout& from,
                   const Layout& to, const Machine& machine)
    : kernel_(plan(params, image, from, to, machine)) {}

/// Fills `divisors_` too.
MapKernel Division::plan(const AveragePool::Params& params, const Shape& image, const Layout& from,
                         const Layout& to, const Machine& machine) {
  Shape shape{1, 1};
  std::vector<double> products{1};
  for (std::size_t axis = kSpatial; axis < image.size(); ++axis) {
    const std::vector<double> counts =
        counts_along(params, axis - kSpatial, image[axis], from.shape[axis]);
    shape.push_back(std::ssize(counts));
    for (const double outer : std::exchange(products, {})) {
      std::ranges::transform(counts, std::back_inserter(products),
                             [&](double count) { return outer * count; });
    }
  }
  const std::vector<float> narrowed(products.begin(), products.end());
  const auto bytes =
      from.is<float>() ? std::as_bytes(std::span(narrowed)) : std::as_bytes(std::span(products));
  divisors_.assign(bytes.begin(), bytes.end());

  MapBuilder builder;
  const MapValue sum = builder.input(from.dtype);
  builder.output(sum / builder.input(from.dtype));
  const std::array<Operand, 3> operands{broadcast(from, to.shape),
                                        broadcast(Layout::dense(from.dtype, shape), to.shape), to};
  return {{builder.program(), operands}, machine};
}

plugin::Support MeanKernel::supports(const Problem& problem) {
  return support_for(problem.x.dtype).preferring(1, order_for(problem.x));
}

MeanKernel::MeanKernel(const Problem& problem, const Machine& machine)
    : MeanKernel(problem,
                 mean_geometry(problem.params, problem.x.shape, problem.y.shape, problem.x),
                 machine) {}

MeanKernel::MeanKernel(const Problem& problem, const TapSweep::Geometry& geometry,
                       const Machine& machine)
    : restaging_(problem.operands, {geometry.image, geometry.windows}, machine),
      sweep_(TapSweep::Direction::sum, geometry, machine),
      division_(problem.params, problem.x.shape, geometry.windows, geometry.windows, machine) {}

void MeanKernel::run(const Call& call) const {
  restaging_.run(call, [&](const Restaging::Addresses& at, std::byte* scratch) {
    sweep_.run(at[1], at[0]);
    division_.run(scratch, at[1], at[1]);
  });
}

plugin::Support MeanGradientKernel::supports(const Problem& problem) {
  return support_for(problem.dy.dtype).preferring(1, order_for(problem.dy));
}

MeanGradientKernel::MeanGradientKernel(const Problem& problem, const Machine& machine)
    : MeanGradientKernel(
          problem, mean_geometry(problem.params, problem.dx.shape, problem.dy.shape, problem.dx),
          machine) {}

MeanGradientKernel::MeanGradientKernel(const Problem& problem, const TapSweep::Geometry& geometry,
                                       const Machine& machine)
    : restaging_(problem.operands, {problem.dy, geometry.image}, machine),
      division_(problem.params, problem.dx.shape, problem.dy, geometry.windows, machine),
      sweep_(TapSweep::Direction::spread, geometry, machine),
      shares_bytes_(round_up(problem.dy.size() * bytes_of(problem.dy.dtype), kCacheLine)) {}

void MeanGradientKernel::run(const Call& call) const {
  restaging_.run(call, [&](const Restaging::Addresses& at, std::byte* shares) {
    division_.run(shares + shares_bytes_, at[0], shares);
    sweep_.run(at[1], shares);
  });
}

plugin::Support GlobalMeanKernel::supports(const Problem& problem) {
  return support_if_global(problem.params, problem.x);
}

GlobalMeanKernel::GlobalMeanKernel(const Problem& problem, const Machine& machine)
    : sum_(spatial_sum(problem), machine),
      division_(problem.params, problem.x.shape, problem.y, problem.y, machine) {}

void GlobalMeanKernel::run(const Call& call) const {
  sum_.run(call);
  division_.run(workspace_of(call), call.data<void>(1), call.data<void>(1));
}

plugin::Support GlobalMeanGradientKernel::supports(const Problem& problem) {
  return support_if_global(problem.params, problem.dx);
}

GlobalMeanGradientKernel::GlobalMeanGradientKernel(const Problem& problem, const Machine& machine)
    : division_(problem.params, problem.dx.shape, problem.dy, problem.dx, machine) {}

}  // namespace graft::native
