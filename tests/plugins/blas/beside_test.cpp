// An application that uses OpenBLAS itself.
#include <cblas.h>

#include <future>
#include <graft/core.hpp>

#include "support/catch.hpp"

TEST_CASE("the application keeps its thread count and its results while runtimes use OpenBLAS") {
  constexpr int kSize = 160;  // Enough for OpenBLAS to use its threads.
  constexpr int kRounds = 30;
  const std::vector<float> ones(kSize * kSize, 1);
  const std::vector<float> expected(ones.size(), kSize);
  openblas_set_num_threads(3);

  const auto through_graft = [&] {
    const graft::Runtime runtime{graft::Config{.backends = {"blas"}, .threads = 2}};
    const auto a = graft::Tensor::from<float>({kSize, kSize}, ones);
    int right = 0;
    for (int round = 0; round < kRounds; ++round) {
      const auto c = graft::Tensor::like(a);
      runtime.require<graft::Gemm>()(a, a, c);
      right += c.to_vector<float>() == expected ? 1 : 0;
    }
    return right;
  };
  auto first = std::async(std::launch::async, through_graft);
  auto second = std::async(std::launch::async, through_graft);
  for (int round = 0; round < kRounds; ++round) {
    std::vector<float> c(ones.size());
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, kSize, kSize, kSize, 1, ones.data(),
                kSize, ones.data(), kSize, 0, c.data(), kSize);
    CHECK(c == expected);
  }
  CHECK(first.get() == kRounds);
  CHECK(second.get() == kRounds);
  CHECK(openblas_get_num_threads() == 3);
}
