#pragma once

#include <graft/capabilities/lrn.hpp>

#include "softmax.hpp"

namespace graft::reference {

/// Calls `function(centre, window, base)` for each element of x, with the elements whose squares
/// it is normalised by, and `bias + alpha / size * sum(x^2)` over those.
template <class Function>
void for_each_channel_window(const Lrn::Params& params, const Shape& shape, const double* x,
                             const Function& function) {
  for_each_row(shape, 1, [&](const Row& row) {
    for (std::int64_t channel = 0; channel < shape[1]; ++channel) {
      const std::int64_t first = std::max<std::int64_t>(channel - (params.size - 1) / 2, 0);
      const std::int64_t end = std::min(channel + params.size / 2 + 1, shape[1]);
      const Row window{row.first + first * row.step, row.first + end * row.step, row.step};
      double sum = 0;
      for (std::int64_t i = window.first; i < window.end; i += window.step) {
        sum += x[i] * x[i];
      }
      function(row.first + channel * row.step, window,
               params.bias + params.alpha / static_cast<double>(params.size) * sum);
    }
  });
}

inline void lrn(const Problem<Lrn>& problem, const double* x, double* y) {
  for_each_channel_window(problem.params, problem.x.shape, x,
                          [&](std::int64_t centre, const Row& /*window*/, double base) {
                            y[centre] = x[centre] * std::pow(base, -problem.params.beta);
                          });
}

inline void lrn_gradient(const Problem<LrnGradient>& problem, const double* x, const double* dy,
                         double* dx) {
  const Lrn::Params& params = problem.params;
  const double factor = -2 * params.beta * params.alpha / static_cast<double>(params.size);
  const auto spread = [&](std::int64_t centre, const Row& window, double base) {
    const double direct = dy[centre] * std::pow(base, -params.beta);
    dx[centre] += direct;
    for (std::int64_t i = window.first; i < window.end; i += window.step) {
      dx[i] += factor * direct * x[centre] / base * x[i];
    }
  };
  for_each_channel_window(params, problem.x.shape, x, spread);
}

}  // namespace graft::reference
