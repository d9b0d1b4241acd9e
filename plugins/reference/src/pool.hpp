#pragma once

#include <cmath>
#include <graft/capabilities/pool.hpp>

#include "sliding_window.hpp"

namespace graft::reference {

/// The winner of a window that holds only padding.
inline constexpr std::int64_t kNoWinner = -1;

/// Calls `function(output, winner)` with the row-major positions of each element of y and of the
/// element of x that wins its window.
template <class Function>
void for_each_winner(const MaxPool::Params& params, const MaxPool::Operands& operands,
                     const double* x, const Function& function) {
  const Shape& shape = operands.x.shape;
  const Shape taps(std::span(params.size, spatial_rank(shape)));
  const SlidingWindow window(params.window, shape, taps, operands.y.shape);
  const auto beats = [](double a, double b) { return !std::isnan(b) && (std::isnan(a) || a > b); };
  for (std::int64_t plane = 0; plane < shape[0] * shape[1]; ++plane) {
    for (std::int64_t output = 0; output < window.outputs(); ++output) {
      std::int64_t winner = kNoWinner;
      window.for_each_tap(output, [&](std::int64_t input, std::int64_t /*tap*/) {
        const std::int64_t candidate = plane * window.inputs() + input;
        if (winner == kNoWinner || beats(x[candidate], x[winner])) winner = candidate;
      });
      function(plane * window.outputs() + output, winner);
    }
  }
}

inline void max_pool(const Problem<MaxPool>& problem, const double* x, double* y) {
  for_each_winner(problem.params, problem, x, [&](std::int64_t output, std::int64_t winner) {
    y[output] = winner == kNoWinner ? -std::numeric_limits<double>::infinity() : x[winner];
  });
}

inline void max_pool_gradient(const Problem<MaxPoolGradient>& problem, const double* x,
                              const double* dy, double* dx) {
  for_each_winner(problem.params, {problem.x, problem.dy}, x,
                  [&](std::int64_t output, std::int64_t winner) {
                    if (winner != kNoWinner) dx[winner] += dy[output];
                  });
}

}  // namespace graft::reference
