// A convolution and its two gradients, as contractions with a matrix for each group of channels.
#include <graft/kernel_source/generate.hpp>
#include <numeric>

#include "kernels/map.hpp"
#include "kernels/product.hpp"

namespace graft::kernel_source {
namespace {

/// The operands of the forward convolution, whichever of them is being computed.
struct Layer {
  View x, w, y;
  std::int64_t groups, filters, channels;  ///< The last two are those of one group.
  Slides slides;

  Layer(const Convolution::Params& params, const View& input, const View& weights,
        const View& output)
      : x(input),
        w(weights),
        y(output),
        groups(params.groups),
        filters(w.shape[0] / groups),
        channels(w.shape[1]),
        slides(slides_of(params.window, x.shape, w.shape.begin() + 2)) {}

  /// The output's positions along a spatial axis, with the padding before them.
  Space positions(std::size_t axis, const Steps& others) const {
    Space space{{over_x(axis, slides[axis].outputs, slides[axis].stride, others)}};
    space.origin = window_steps("right", x, axis, -slides[axis].padding);
    return space;
  }

  Axis taps(std::size_t axis, const Steps& others) const {
    return over_x(axis, slides[axis].taps, slides[axis].dilation, others);
  }

 private:
  Axis over_x(std::size_t axis, std::int64_t extent, std::int64_t distance, Steps others) const {
    others.merge(window_steps("right", x, axis, distance));
    return {extent, others};
  }
};

Contraction forward(const Layer& layer) {
  const auto& [x, w, y, groups, filters, channels, slides] = layer;
  Contraction product{.left = w, .right = x, .result = y, .window = bounds_of(x)};
  product.matrices.axes = {{groups,
                            {{"left", filters * w.strides[0]},
                             {"right", channels * x.strides[1]},
                             {result_axis(1), filters}}}};
  product.rows.axes = {{filters, {{"left", w.strides[0]}, {result_axis(1), 1}}}};
  product.columns.axes = {{x.shape[0], {{"right", x.strides[0]}, {result_axis(0), 1}}}};
  product.terms.axes = {{channels, {{"left", w.strides[1]}, {"right", x.strides[1]}}}};
  for (std::size_t i = 0; i < spatial_rank(x.shape); ++i) {
    product.columns = product.columns * layer.positions(i, {{result_axis(2 + i), 1}});
    product.terms.axes.push_back(layer.taps(i, {{"left", spatial_stride(w, i)}}));
  }
  return product;
}

Contraction filter_gradient(const Layer& layer) {
  const auto& [x, dw, dy, groups, filters, channels, slides] = layer;
  Contraction product{.left = dy, .right = x, .result = dw, .window = bounds_of(x)};
  product.matrices.axes = {{groups,
                            {{"left", filters * dy.strides[1]},
                             {"right", channels * x.strides[1]},
                             {result_axis(0), filters}}}};
  product.rows.axes = {{filters, {{"left", dy.strides[1]}, {result_axis(0), 1}}}};
  product.columns.axes = {{channels, {{"right", x.strides[1]}, {result_axis(1), 1}}}};
  product.terms.axes = {{x.shape[0], {{"left", dy.strides[0]}, {"right", x.strides[0]}}}};
  for (std::size_t i = 0; i < spatial_rank(x.shape); ++i) {
    product.columns.axes.push_back(layer.taps(i, {{result_axis(2 + i), 1}}));
    product.terms = product.terms * layer.positions(i, {{"left", spatial_stride(dy, i)}});
  }
  return product;
}

/// The elements of x that lie a stride apart on one axis. They are all reached by the same taps, so
/// their gradient is a convolution of stride 1 that multiplies no zeros.
struct Phase {
  std::int64_t first_input, inputs, first_tap, taps;
};

std::int64_t tap_period(const Slide& slide) {
  return slide.stride / std::gcd(slide.stride, slide.dilation);
}

/// Leaves out the elements that no tap reaches.
std::vector<Phase> phases_of(const Slide& slide) {
  std::vector<Phase> phases;
  const std::int64_t period = tap_period(slide);
  for (std::int64_t tap = 0; tap < std::min(period, slide.taps); ++tap) {
    const std::int64_t remainder = (tap * slide.dilation - slide.padding) % slide.stride;
    const std::int64_t first = (remainder + slide.stride) % slide.stride;
    if (first >= slide.inputs) continue;
    phases.push_back({first, divided_up(slide.inputs - first, slide.stride), tap,
                      divided_up(slide.taps - tap, period)});
  }
  return phases;
}

/// Narrows a data gradient to one phase of an axis.
Contraction in_phase(Contraction product, const Slide& slide, std::size_t axis,
                     const Phase& phase) {
  View& dx = product.result;
  const auto element_bytes = static_cast<std::int64_t>(size_of(dx.dtype));
  dx.location.offset += phase.first_input * dx.strides[2 + axis] * element_bytes;
  dx.shape[2 + axis] = phase.inputs;
  dx.strides[2 + axis] *= slide.stride;

  const auto over_dy = [&](std::int64_t distance) {
    return window_steps("right", product.right, axis, distance);
  };
  const std::int64_t tap_stride = spatial_stride(product.left, axis);
  const std::int64_t shift = phase.first_input + slide.padding - phase.first_tap * slide.dilation;
  Axis inputs{phase.inputs, over_dy(1)};
  inputs.steps[result_axis(2 + axis)] = 1;
  Axis taps{phase.taps, over_dy(-tap_period(slide) * slide.dilation / slide.stride)};
  taps.steps["left"] = tap_period(slide) * tap_stride;
  product.columns = product.columns * Space{{inputs}, over_dy(shift / slide.stride)};
  product.terms = product.terms * Space{{taps}, {{"left", phase.first_tap * tap_stride}}};
  return product;
}

/// One contraction for each combination of the axes' phases.
std::vector<Contraction> data_gradient(const Layer& layer) {
  const auto& [dx, w, dy, groups, filters, channels, slides] = layer;
  Contraction whole{.left = w, .right = dy, .result = dx, .window = bounds_of(dy)};
  whole.matrices.axes = {{groups,
                          {{"left", filters * w.strides[0]},
                           {"right", filters * dy.strides[1]},
                           {result_axis(1), channels}}}};
  whole.rows.axes = {{channels, {{"left", w.strides[1]}, {result_axis(1), 1}}}};
  whole.columns.axes = {{dx.shape[0], {{"right", dy.strides[0]}, {result_axis(0), 1}}}};
  whole.terms.axes = {{filters, {{"left", w.strides[0]}, {"right", dy.strides[1]}}}};
  std::vector<Contraction> products{whole};
  for (std::size_t i = 0; i < spatial_rank(dx.shape); ++i) {
    for (const Contraction& product : std::exchange(products, {})) {
      for (const Phase& phase : phases_of(slides[i])) {
        products.push_back(in_phase(product, slides[i], i, phase));
      }
    }
  }
  return products;
}

}  // namespace

Plan generate(const Problem<Convolution>& problem, const Target& target) {
  Planner planner{target};
  const std::vector<View> views = views_of(problem.operands);
  plan_product(planner, forward({problem.params, views[0], views[1], views[2]}));
  return planner.plan;
}

Plan generate(const Problem<FusedConvolution>& problem, const Target& target) {
  Planner planner{target};
  const std::vector<View> views = views_of(problem.operands);
  plan_product(planner, forward({problem.params.convolution, views[0], views[1], views.back()}),
               epilogue_of(problem.params.epilogue, views));
  return planner.plan;
}

Plan generate(const Problem<ConvolutionFilterGradient>& problem, const Target& target) {
  Planner planner{target};
  const std::vector<View> views = views_of(problem.operands);
  plan_product(planner, filter_gradient({problem.params, views[0], views[2], views[1]}));
  return planner.plan;
}

Plan generate(const Problem<ConvolutionDataGradient>& problem, const Target& target) {
  Planner planner{target};
  const std::vector<View> views = views_of(problem.operands);
  const std::vector<Contraction> phases =
      data_gradient({problem.params, views[2], views[1], views[0]});
  std::int64_t reached = 0;
  for (const Contraction& phase : phases) {
    reached += phase.result.size();
  }
  if (reached < problem.dx.size()) plan_zeros(planner, views[2]);
  for (const Contraction& phase : phases) {
    plan_product(planner, phase);
  }
  return planner.plan;
}

}  // namespace graft::kernel_source
