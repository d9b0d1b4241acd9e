#pragma once

#include <graft/capabilities/gemm.hpp>

namespace graft::reference {

inline void gemm(const Problem<Gemm>& problem, const double* a, const double* b, double* c) {
  const auto [alpha, beta] = problem.params;
  const std::int64_t m = problem.c.shape[problem.c.rank() - 2];
  const std::int64_t n = problem.c.shape.back();
  const std::int64_t k = problem.a.shape.back();
  const std::int64_t rows_of_all_matrices = problem.c.size() / n;
  for (std::int64_t row = 0; row < rows_of_all_matrices; ++row) {
    const double* matrix = b + row / m * k * n;
    for (std::int64_t column = 0; column < n; ++column) {
      double sum = 0;
      for (std::int64_t i = 0; i < k; ++i) {
        sum += a[row * k + i] * matrix[i * n + column];
      }
      c[row * n + column] = alpha * sum + beta * c[row * n + column];
    }
  }
}

}  // namespace graft::reference
