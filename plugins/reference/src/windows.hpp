// The capabilities that copy or add up the elements of each window.
#pragma once

#include <graft/capabilities/columns.hpp>

#include "sliding_window.hpp"

namespace graft::reference {

inline SlidingWindow window_over(const graft_pool_params& params, const Shape& x) {
  const Shape taps(std::span(params.size, spatial_rank(x)));
  return {params.window, x, taps, MaxPool::output_shape(params, x)};
}

/// Calls `function(input, output, divisor)` with the row-major positions of each element of x and
/// each element of y whose window holds it.
template <class Function>
void for_each_share(const AveragePool::Params& params, const Shape& x, const Function& function) {
  const SlidingWindow window = window_over(AveragePool::windows(params), x);
  for (std::int64_t output = 0; output < window.outputs(); ++output) {
    double inside = 0;
    window.for_each_tap(output, [&](std::int64_t /*input*/, std::int64_t /*tap*/) { ++inside; });
    double all = 1;
    for (const std::int64_t taps : std::span(params.size, spatial_rank(x))) {
      all *= static_cast<double>(taps);
    }
    for (std::int64_t plane = 0; plane < x[0] * x[1]; ++plane) {
      window.for_each_tap(output, [&](std::int64_t input, std::int64_t /*tap*/) {
        function(plane * window.inputs() + input, plane * window.outputs() + output,
                 params.count_padding != 0 ? all : inside);
      });
    }
  }
}

inline void average_pool(const Problem<AveragePool>& problem, const double* x, double* y) {
  for_each_share(problem.params, problem.x.shape,
                 [&](std::int64_t input, std::int64_t output, double divisor) {
                   y[output] += x[input] / divisor;
                 });
}

inline void average_pool_gradient(const Problem<AveragePoolGradient>& problem, const double* dy,
                                  double* dx) {
  for_each_share(problem.params, problem.dx.shape,
                 [&](std::int64_t input, std::int64_t output, double divisor) {
                   dx[input] += dy[output] / divisor;
                 });
}

/// Calls `function(input, copy)` with the row-major positions of each element of x and each of its
/// copies in the columns.
template <class Function>
void for_each_copy(const Im2Col::Params& params, const Shape& x, const Function& function) {
  const SlidingWindow window = window_over(params, x);
  for (std::int64_t plane = 0; plane < x[0] * x[1]; ++plane) {
    for (std::int64_t output = 0; output < window.outputs(); ++output) {
      window.for_each_tap(output, [&](std::int64_t input, std::int64_t tap) {
        const std::int64_t row = plane * window.taps() + tap;
        function(plane * window.inputs() + input, row * window.outputs() + output);
      });
    }
  }
}

inline void im2col(const Problem<Im2Col>& problem, const double* x, double* columns) {
  for_each_copy(problem.params, problem.x.shape,
                [&](std::int64_t input, std::int64_t copy) { columns[copy] = x[input]; });
}

inline void col2im(const Problem<Col2Im>& problem, const double* columns, double* x) {
  for_each_copy(problem.params, problem.x.shape,
                [&](std::int64_t input, std::int64_t copy) { x[input] += columns[copy]; });
}

}  // namespace graft::reference
