#pragma once

#include <graft/capabilities/integer_gemm.hpp>
#include <graft/plugin.hpp>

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

struct IntegerGemmKernel : plugin::Implements<IntegerGemm> {
  explicit IntegerGemmKernel(Problem product) : problem(std::move(product)) {}

  void run(const Call& call) const {
    const auto* const a = call.data<const std::uint8_t>(0);
    const auto* const b = call.data<const std::int8_t>(1);
    const auto at = [](const Operand& matrix, std::int64_t row, std::int64_t column) {
      return row * matrix.strides[0] + column * matrix.strides[1];
    };
    for (std::int64_t row = 0; row < problem.c.shape[0]; ++row) {
      for (std::int64_t column = 0; column < problem.c.shape[1]; ++column) {
        std::int64_t sum = 0;
        for (std::int64_t i = 0; i < problem.b.shape[0]; ++i) {
          sum += std::int64_t{a[at(problem.a, row, i)]} * b[at(problem.b, i, column)];
        }
        call.data<std::int32_t>(2)[at(problem.c, row, column)] = static_cast<std::int32_t>(sum);
      }
    }
  }

  Problem problem;
};

}  // namespace graft::reference
