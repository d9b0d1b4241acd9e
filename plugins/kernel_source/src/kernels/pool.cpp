// Pooling, Im2Col and their gradients. A gradient never scatters: each element of the image gathers
// from the windows that cover it, so nothing needs an atomic.
#include <graft/kernel_source/generate.hpp>
#include <limits>

#include "kernels/fold.hpp"
#include "language/arithmetic.hpp"

namespace graft::kernel_source {
namespace {

constexpr std::string_view kTapLoops = R"(
DEVICE Index first_inside(Index start, Index dilation) {
  return start >= 0 ? start : start + (dilation - 1 - start) / dilation * dilation;
}
#define ALONG(n) \
  for (Index i##n = first_inside(at.window##n, dilation##n); \
       i##n < lesser(inputs##n, at.window##n + reach##n); i##n += dilation##n)
#define FOR_EACH_TAP ALONG(0) ALONG(1) ALONG(2)
#define TAP WIDEN(x[at.x + i0 * x0_step + i1 * x1_step + i2 * x2_step])
)";

constexpr std::string_view kFindWinner = R"(
  Real best = -f32_of_bits(0x7f800000);
  Index winner = -1;
  FOR_EACH_TAP {
    const Real tap = TAP;
    if (winner < 0 || (best == best && !(tap <= best))) {
      best = tap;
      winner = (i0 * inputs1 + i1) * inputs2 + i2;
    }
  }
  result[at.result] = RESULT;
)";

constexpr std::string_view kMean = R"(
  Real sum = 0;
  Index inside = 0;
  FOR_EACH_TAP {
    ADD_TAP;
    ++inside;
  }
  const Real count = counts_padding ? all_taps : (Real)inside;
  result[at.result] = RESULT(inside == 0 ? 0 : DIVIDE(sum, count));
)";

// Window p covers the element if its tap t falls on it.
constexpr std::string_view kGather = R"(
#define ALONG(n) \
  for (Index p##n = QUOTIENT(greater(at.window##n - reach##n + stride##n, 0), stride##n), t##n; \
       p##n < outputs##n && p##n * stride##n <= at.window##n; ++p##n) \
    if (t##n = QUOTIENT(at.window##n - p##n * stride##n, dilation##n), \
        p##n * stride##n + t##n * dilation##n == at.window##n)
#define OF_WINDOW(name) (at.name + p0 * name##0_step + p1 * name##1_step + p2 * name##2_step)
  Real sum = 0;
  ALONG(0) ALONG(1) ALONG(2) {
    const Index tap = t0 * tap0_step + t1 * tap1_step + t2 * tap2_step;
    if (COUNTS) sum += READ(shares[OF_WINDOW(shares) + tap]);
  }
  result[at.result] = NARROW(sum);
)";

using SpatialSteps = std::array<std::int64_t, kSpatialAxes>;

SpatialSteps spatial_strides(const Layout& image) {
  return {spatial_stride(image, 0), spatial_stride(image, 1), spatial_stride(image, 2)};
}

/// The strides of the batch and the channels alone, at an image's rank.
Strides plane_strides(const Strides& strides, std::size_t rank) {
  Strides planes = Dims::filled(rank, 0);
  planes[0] = strides[0];
  planes[1] = strides[1];
  return planes;
}

/// A kernel with an item for each element of an image: either the pooled one, or the original.
class ImageKernel : public KernelWriter {
 public:
  ImageKernel(Planner& planner, std::string entry, const Slides& slides, const View& result,
              DType dtype)
      : KernelWriter(planner, std::move(entry)), slides_(slides), shape_(result.shape) {
    computes_on(dtype);
    writes("result", result);
    streams["result"] = result.strides;
    for (std::size_t i = 0; i < kSpatialAxes; ++i) {
      number(on_axis("inputs", i), slides[i].inputs);
      number(on_axis("outputs", i), slides[i].outputs);
      number(on_axis("reach", i), slides[i].reach());
      divisor(on_axis("stride", i), slides[i].stride);
      divisor(on_axis("dilation", i), slides[i].dilation);
    }
  }

  /// Steps that the body takes itself, `count` of them on each spatial axis.
  void steps(const std::string& name, const SpatialSteps& strides, std::int64_t Slide::* count) {
    for (std::size_t i = 0; i < kSpatialAxes; ++i) {
      line({slides_[i].*count, {{on_axis(name, i), strides[i]}}}, {on_axis(name, i)});
    }
  }

  /// An image of the other size, in which the item's stream finds only the plane.
  void reads_planes(const std::string& name, const View& image, std::int64_t Slide::* extent) {
    reads(name, image);
    streams[name] = plane_strides(image.strides, shape_.size());
    steps(name, spatial_strides(image), extent);
  }

  /// An item for each window, whose coordinates are those of its first tap.
  void launch_windows(std::string_view body) {
    declare(kTapLoops);
    launch_placed(body, [](const Slide& slide) { return std::pair{-slide.padding, slide.stride}; });
  }

  /// An item for each element of the original, whose coordinates count the padding.
  void launch_elements(std::string_view body) {
    launch_placed(body,
                  [](const Slide& slide) { return std::pair{slide.padding, std::int64_t{1}}; });
  }

  Streams streams;

 private:
  void launch_placed(std::string_view body,
                     std::pair<std::int64_t, std::int64_t> (*start_and_step)(const Slide&)) {
    Space space = Space::of(shape_, streams);
    for (std::size_t i = 0; i < spatial_rank(shape_); ++i) {
      const std::string window = on_axis("window", i);
      std::tie(space.origin[window], space.axes[2 + i].steps[window]) = start_and_step(slides_[i]);
    }
    launch_each(space.arranged_for("result"), with_window(names_of(streams)), body);
  }

  Slides slides_;
  Shape shape_;
};

void plan_winners(Planner& planner, const Slides& slides, const View& x, const View& result) {
  ImageKernel kernel(planner, "max_pool", slides, result, x.dtype);
  kernel.reads_planes("x", x, &Slide::inputs);
  // Only its size matters: a winner's number must fit in an Index.
  kernel.number("plane_size", x.size() / x.shape[0] / x.shape[1]);
  kernel.define("RESULT", is_float(result.dtype) ? "NARROW(best)" : "winner");
  kernel.launch_windows(kFindWinner);
}

void write_count(ImageKernel& kernel, const AveragePool::Params& params, const Slides& slides,
                 DType dtype) {
  double taps = 1;
  for (const Slide& slide : slides) {
    taps *= static_cast<double>(slide.taps);
  }
  kernel.constant("all_taps", arithmetic_dtype(dtype), {.real = taps});
  kernel.number("counts_padding", static_cast<std::int64_t>(params.count_padding));
}

/// What the windows hand back to the image.
struct Shares {
  View values;                    ///< Laid out like the pooled image.
  SpatialSteps tap_steps{};       ///< Zero if all of a window's taps get one value.
  std::optional<View> winners{};  ///< If given, only the winner of a window gets it.
};

void plan_gather(Planner& planner, const Slides& slides, const Shares& shares, const View& image) {
  ImageKernel kernel(planner, "gather_windows", slides, image, image.dtype);
  kernel.reads_planes("shares", shares.values, &Slide::outputs);
  kernel.steps("tap", shares.tap_steps, &Slide::taps);
  kernel.define("READ(x)", cast_text(shares.values.dtype, arithmetic_dtype(image.dtype), "(x)"));
  kernel.define("COUNTS", shares.winners ? "winners[OF_WINDOW(winners)] == at.own" : "true");
  if (shares.winners) {
    kernel.reads_planes("winners", *shares.winners, &Slide::outputs);
    Strides& own = kernel.streams["own"] = Layout::dense(image.dtype, image.shape).strides;
    own[0] = own[1] = 0;
  }
  kernel.launch_elements(kGather);
}

/// Columns, as a pooled image for each tap.
Shares unfolded(const View& columns, const Slides& slides, const Shape& image) {
  Shares shares{columns};
  View& values = shares.values;
  values.shape = {image[0], image[1], slides[0].outputs, slides[1].outputs, slides[2].outputs};
  values.strides = {columns.strides[0], columns.strides[1], 0, 0, 0};
  std::int64_t position_step = columns.strides[2];
  for (std::size_t i = kSpatialAxes; i-- > 0;) {
    values.strides[2 + i] = std::exchange(position_step, position_step * slides[i].outputs);
    shares.tap_steps[i] = std::exchange(values.strides[1], values.strides[1] * slides[i].taps);
  }
  return shares;
}

template <class Params>
Slides slides_over(const Params& params, const Layout& image) {
  return slides_of(params.window, image.shape, params.size);
}

}  // namespace

Plan generate(const Problem<MaxPool>& problem, const Target& target) {
  Planner planner{target};
  const std::vector<View> views = views_of(problem.operands);
  plan_winners(planner, slides_over(problem.params, problem.x), views[0], views[1]);
  return planner.plan;
}

Plan generate(const Problem<MaxPoolGradient>& problem, const Target& target) {
  Planner planner{target};
  const std::vector<View> views = views_of(problem.operands);
  const Slides slides = slides_over(problem.params, problem.x);
  const bool fits = problem.x.size() <= std::numeric_limits<std::int32_t>::max();
  const View winners = planner.scratch_like(problem.dy, fits ? DType::i32 : DType::i64);
  plan_winners(planner, slides, views[0], winners);
  plan_gather(planner, slides, {.values = views[1], .winners = winners}, views[2]);
  return planner.plan;
}

Plan generate(const Problem<AveragePool>& problem, const Target& target) {
  Planner planner{target};
  const std::vector<View> views = views_of(problem.operands);
  const Slides slides = slides_over(problem.params, problem.x);
  ImageKernel kernel(planner, "average_pool", slides, views[1], problem.x.dtype);
  kernel.reads_planes("x", views[0], &Slide::inputs);
  write_count(kernel, problem.params, slides, problem.x.dtype);
  kernel.define("ADD_TAP", "sum += TAP");
  kernel.define("RESULT", "NARROW");
  kernel.launch_windows(kMean);
  return planner.plan;
}

Plan generate(const Problem<AveragePoolGradient>& problem, const Target& target) {
  Planner planner{target};
  const std::vector<View> views = views_of(problem.operands);
  const Slides slides = slides_over(problem.params, problem.dx);
  const View shares = planner.scratch_like(problem.dy, arithmetic_dtype(problem.dy.dtype));
  ImageKernel kernel(planner, "average_shares", slides, shares, problem.dy.dtype);
  kernel.reads("dy", views[0]);
  kernel.streams["dy"] = problem.dy.strides;
  write_count(kernel, problem.params, slides, problem.dy.dtype);
  kernel.define("ADD_TAP", "sum = WIDEN(dy[at.dy])");
  kernel.define("RESULT", "");
  kernel.launch_windows(kMean);
  plan_gather(planner, slides, {shares}, views[1]);
  return planner.plan;
}

Plan generate(const Problem<Col2Im>& problem, const Target& target) {
  Planner planner{target};
  const std::vector<View> views = views_of(problem.operands);
  const Slides slides = slides_over(problem.params, problem.x);
  plan_gather(planner, slides, unfolded(views[0], slides, problem.x.shape), views[1]);
  return planner.plan;
}

/// It is a sum of one term, which is zero on the padding.
Plan generate(const Problem<Im2Col>& problem, const Target& target) {
  const std::vector<View> views = views_of(problem.operands);
  const Operand& x = problem.x;
  const Slides slides = slides_over(problem.params, x);
  const Shares columns = unfolded(views[1], slides, x.shape);
  const std::string input = input_name(0);
  Space rows =
      Space::of(x.shape.subrange(0, 2), {{input, x.strides}, {"result", columns.values.strides}});
  for (std::size_t i = 0; i < kSpatialAxes; ++i) {
    Axis positions{slides[i].outputs, window_steps(input, x, i, slides[i].stride)};
    Axis taps{slides[i].taps, window_steps(input, x, i, slides[i].dilation)};
    positions.steps["result"] = columns.values.strides[2 + i];
    taps.steps["result"] = columns.tap_steps[i];
    rows = rows * Space{{positions, taps}, window_steps(input, x, i, -slides[i].padding)};
  }
  MapBuilder builder;
  builder.output(widened_input(builder, x.dtype));
  Planner planner{target};
  plan_fold(planner, {Reduction::sum,
                      {builder.program(), {views[0]}},
                      rows,
                      {},
                      views[1],
                      "result",
                      bounds_of(x)});
  return planner.plan;
}

}  // namespace graft::kernel_source
