#pragma once

#include <graft/capabilities/convolution.hpp>

#include "sliding_window.hpp"

namespace graft::reference {

/// The row-major positions of an element of x, the weight that multiplies it, and the element of y
/// that their product is added to.
struct Term {
  std::int64_t x, w, y;
};

/// Calls `function(term)` for each product in a convolution. The convolution and its two gradients
/// differ only in which of the three they add to.
template <class Function>
void for_each_term(const Convolution::Params& params, const Convolution::Operands& operands,
                   const Function& function) {
  const Shape& x = operands.x.shape;
  const Shape& w = operands.w.shape;
  const SlidingWindow window(params.window, x, w.subrange(2, w.size()), operands.y.shape);
  const std::int64_t filters = w[0];
  const std::int64_t group_channels = w[1];
  const std::int64_t group_filters = filters / params.groups;
  const Term plane{window.inputs(), window.taps(), window.outputs()};
  for (std::int64_t image = 0; image < x[0]; ++image) {
    for (std::int64_t filter = 0; filter < filters; ++filter) {
      const std::int64_t first_channel = filter / group_filters * group_channels;
      for (std::int64_t output = 0; output < plane.y; ++output) {
        window.for_each_tap(output, [&](std::int64_t input, std::int64_t tap) {
          for (std::int64_t channel = 0; channel < group_channels; ++channel) {
            function(Term{.x = (image * x[1] + first_channel + channel) * plane.x + input,
                          .w = (filter * group_channels + channel) * plane.w + tap,
                          .y = (image * filters + filter) * plane.y + output});
          }
        });
      }
    }
  }
}

inline void convolution(const Problem<Convolution>& problem, const double* x, const double* w,
                        double* y) {
  for_each_term(problem.params, problem, [&](Term at) { y[at.y] += x[at.x] * w[at.w]; });
}

inline void convolution_data_gradient(const Problem<ConvolutionDataGradient>& problem,
                                      const double* dy, const double* w, double* dx) {
  for_each_term(problem.params, {problem.dx, problem.w, problem.dy},
                [&](Term at) { dx[at.x] += dy[at.y] * w[at.w]; });
}

inline void convolution_filter_gradient(const Problem<ConvolutionFilterGradient>& problem,
                                        const double* x, const double* dy, double* dw) {
  for_each_term(problem.params, {problem.x, problem.dw, problem.dy},
                [&](Term at) { dw[at.w] += x[at.x] * dy[at.y]; });
}

}  // namespace graft::reference
