#include "peers/openblas.hpp"

#include <cblas.h>
#include <fmt/format.h>

namespace bench {

void set_up_openblas(std::size_t threads) {
  openblas_set_num_threads(static_cast<int>(threads));
  fmt::print(stderr, "{}\n", openblas_get_config());
}

Runner openblas_gemm(const GemmWork& work) {
  const auto m = static_cast<int>(work.rows());
  const auto n = static_cast<int>(work.columns());
  const auto k = static_cast<int>(work.depth());
  const auto multiply = [=, a = data_of(work.a_stored), b = data_of(work.b_stored),
                         c = data_of(work.c), batch = work.batch()] {
    for (std::int64_t i = 0; i < batch; ++i) {
      cblas_sgemm(CblasRowMajor, work.a_transposed ? CblasTrans : CblasNoTrans,
                  work.b_transposed ? CblasTrans : CblasNoTrans, m, n, k, 1, a + i * m * k,
                  work.a_transposed ? m : k, b + i * k * n, work.b_transposed ? k : n, 0,
                  c + i * m * n, n);
    }
  };
  return {timed(multiply), values_of(work.c)};
}

Runner openblas_vectors(const VectorWork& work) {
  const auto call = [work, n = static_cast<int>(work.x.size()), x = data_of(work.x),
                     y = data_of(work.y), matrix = data_of(work.matrix),
                     result = data_of(work.result)] {
    // clang-format off
    switch (work.routine) {
      case Routine::axpy: cblas_saxpy(n, VectorWork::kAlpha, x, 1, y, 1); break;
      case Routine::scal: cblas_sscal(n, VectorWork::kAlpha, x, 1); break;
      case Routine::swap: cblas_sswap(n, x, 1, y, 1); break;
      case Routine::dot: *result = cblas_sdot(n, x, 1, y, 1); break;
      case Routine::nrm2: *result = cblas_snrm2(n, x, 1); break;
      case Routine::asum: *result = cblas_sasum(n, x, 1); break;
      case Routine::gemv: cblas_sgemv(CblasRowMajor, CblasNoTrans, n, n, 1, matrix, n, x, 1, 0, y, 1); break;
    }
    // clang-format on
  };
  return {timed(call), values_of(work.output())};
}

}  // namespace bench
