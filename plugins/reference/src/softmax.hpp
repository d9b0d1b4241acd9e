#pragma once

#include <algorithm>
#include <cmath>
#include <graft/capabilities/activation.hpp>

namespace graft::reference {

/// The elements along one axis of a row-major array: `first`, `first + step`, ... short of `end`.
struct Row {
  std::int64_t first, end, step;
};

template <class Function>
void for_each_row(const Shape& shape, std::int64_t signed_axis, const Function& function) {
  const std::size_t axis = resolve_axis(signed_axis, shape.size());
  const std::int64_t step = element_count(shape.subrange(axis + 1, shape.size()));
  const std::int64_t span = shape[axis] * step;
  const std::int64_t count = element_count(shape);
  for (std::int64_t block = 0; block < count; block += span) {
    for (std::int64_t first = block; first < block + step; ++first) {
      function(Row{first, first + span, step});
    }
  }
}

/// Sets y to x less the row's largest element, and returns the sum of exp(y).
inline double shift_row(const Row& row, const double* x, double* y) {
  double largest = x[row.first];
  for (std::int64_t i = row.first; i < row.end; i += row.step) {
    largest = std::max(largest, x[i]);
  }
  double sum = 0;
  for (std::int64_t i = row.first; i < row.end; i += row.step) {
    y[i] = x[i] - largest;
    sum += std::exp(y[i]);
  }
  return sum;
}

inline void softmax(const Problem<Softmax>& problem, const double* x, double* y) {
  for_each_row(problem.x.shape, problem.params.axis, [&](const Row& row) {
    const double sum = shift_row(row, x, y);
    for (std::int64_t i = row.first; i < row.end; i += row.step) {
      y[i] = std::exp(y[i]) / sum;
    }
  });
}

inline void log_softmax(const Problem<LogSoftmax>& problem, const double* x, double* y) {
  for_each_row(problem.x.shape, problem.params.axis, [&](const Row& row) {
    const double log_sum = std::log(shift_row(row, x, y));
    for (std::int64_t i = row.first; i < row.end; i += row.step) {
      y[i] -= log_sum;
    }
  });
}

inline void softmax_gradient(const Problem<SoftmaxGradient>& problem, const double* y,
                             const double* dy, double* dx) {
  for_each_row(problem.y.shape, problem.params.axis, [&](const Row& row) {
    double sum = 0;
    for (std::int64_t i = row.first; i < row.end; i += row.step) {
      sum += dy[i] * y[i];
    }
    for (std::int64_t i = row.first; i < row.end; i += row.step) {
      dx[i] = y[i] * (dy[i] - sum);
    }
  });
}

inline void log_softmax_gradient(const Problem<LogSoftmaxGradient>& problem, const double* y,
                                 const double* dy, double* dx) {
  for_each_row(problem.y.shape, problem.params.axis, [&](const Row& row) {
    double sum = 0;
    for (std::int64_t i = row.first; i < row.end; i += row.step) {
      sum += dy[i];
    }
    for (std::int64_t i = row.first; i < row.end; i += row.step) {
      dx[i] = dy[i] - std::exp(y[i]) * sum;
    }
  });
}

}  // namespace graft::reference
