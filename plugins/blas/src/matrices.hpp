#pragma once

#include <numeric>
#include <ranges>

#include "pieces.hpp"

namespace graft::blas {

inline CBLAS_TRANSPOSE transpose_of(const plugin::BlasMatrix& matrix) {
  return matrix.transposed ? CblasTrans : CblasNoTrans;
}

inline Index offset_of(const plugin::BlasMatrix& matrix, Index row, Index column) {
  return matrix.transposed ? column + row * matrix.leading : row + column * matrix.leading;
}

/// Threads share out a batch's products, and cut each into a grid if there are too few.
class GemmKernel : public OnOpenBlas<Gemm, GemmKernel> {
 public:
  static Support supports(const Problem& problem) {
    const auto gemm = plugin::BlasGemm::of(problem);
    return gemm ? support_for(problem, gemm->largest()) : decline(plugin::kNoBlasMatrix);
  }

  GemmKernel(const Problem& problem, const plugin::Backend& backend)
      : OnOpenBlas(problem),
        params_(problem.params),
        gemm_(*plugin::BlasGemm::of(problem)),
        products_(problem.c.size() / gemm_.m / gemm_.n),
        crew_(backend.host, static_cast<double>(problem.c.size()) * gemm_.k / kProductsPerCycle) {
    // Past this many products for each thread, an uneven share costs less than cutting them.
    constexpr Index kPlenty = 4;
    if (products_ >= kPlenty * crew_.size()) return;
    // Each cell packs its own rows and columns, so the squarest cells repeat the least work.
    const Index cells = crew_.size() / std::gcd(crew_.size(), products_);
    const auto edge = [&](Index rows) { return gemm_.m / rows + gemm_.n / (cells / rows); };
    for (Index rows = 2; rows <= cells; ++rows) {
      if (cells % rows == 0 && edge(rows) < edge(grid_rows_)) grid_rows_ = rows;
    }
    grid_columns_ = cells / grid_rows_;
  }

  template <class T>
  void compute(const Call& call) const {
    const Index cells = grid_rows_ * grid_columns_;
    crew_.run<T>(products_ * cells, [&](const Routines<T>& blas, Index piece) {
      const Span rows = Span::part(gemm_.m, piece % grid_rows_, grid_rows_);
      const Span columns = Span::part(gemm_.n, piece % cells / grid_rows_, grid_columns_);
      if (rows.count == 0 || columns.count == 0) return;
      const auto [a, b, c] = matrices<T>(call, piece / cells);
      blas.gemm(CblasColMajor, transpose_of(gemm_.left), transpose_of(gemm_.right), rows.count,
                columns.count, gemm_.k, params_.alpha,
                (gemm_.swapped ? b : a) + offset_of(gemm_.left, rows.first, 0), gemm_.left.leading,
                (gemm_.swapped ? a : b) + offset_of(gemm_.right, 0, columns.first),
                gemm_.right.leading, params_.beta,
                c + offset_of(gemm_.c, rows.first, columns.first), gemm_.c.leading);
    });
  }

 private:
  static constexpr double kProductsPerCycle = 16;  // Two AVX2 multiply-adds.

  template <class T>
  std::array<T*, 3> matrices(const Call& call, Index product) const {
    std::array first{call.data<T>(0), call.data<T>(1), call.data<T>(2)};
    for (const plugin::BlasLoop& loop : std::views::reverse(gemm_.batch)) {
      for (std::size_t i = 0; i < first.size(); ++i) {
        first[i] += product % loop.extent * loop.strides[i];
      }
      product /= loop.extent;
    }
    return first;
  }

  Params params_;
  plugin::BlasGemm gemm_;
  Index products_;
  Crew crew_;
  Index grid_rows_ = 1, grid_columns_ = 1;
};

/// Threads share out the elements of y.
class GemvKernel : public OnOpenBlas<Gemv, GemvKernel> {
 public:
  static Support supports(const Problem& problem) {
    const auto gemv = plugin::BlasGemv::of(problem);
    return gemv ? support_for(problem, gemv->largest())
                : decline(std::string(plugin::kNoBlasMatrix) + ", and no vector may be broadcast");
  }

  GemvKernel(const Problem& problem, const plugin::Backend& backend)
      : OnOpenBlas(problem),
        params_(problem.params),
        gemv_(*plugin::BlasGemv::of(problem)),
        crew_(backend.host, static_cast<double>(problem.a.size()) / kElementsPerCycle) {}

  template <class T>
  void compute(const Call& call) const {
    crew_.run<T>(crew_.size(), [&](const Routines<T>& blas, Index piece) {
      const Span rows = Span::part(gemv_.y.count, piece, crew_.size());
      if (rows.count == 0) return;
      plugin::BlasGemv part = gemv_;
      part.y.count = rows.count;
      const Vector<T> x(call.data<T>(1), gemv_.x, {0, static_cast<int>(gemv_.x.count)});
      const Vector<T> y(call.data<T>(2), gemv_.y, rows);
      // OpenBLAS leaves a beta of 0 to its scal, which keeps NaN in some versions.
      for (Index i = 0; params_.beta == 0 && i < rows.count; ++i) {
        y.lowest[i * std::abs(y.increment)] = 0;
      }
      blas.gemv(CblasColMajor, transpose_of(gemv_.a), part.rows(), part.columns(), params_.alpha,
                call.data<T>(0) + offset_of(gemv_.a, rows.first, 0), gemv_.a.leading, x.lowest,
                x.increment, params_.beta == 0 ? 1 : params_.beta, y.lowest, y.increment);
    });
  }

 private:
  Params params_;
  plugin::BlasGemv gemv_;
  Crew crew_;
};

}  // namespace graft::blas
