#include <fmt/core.h>

#include <cmath>
#include <graft/capabilities/gemm.hpp>

#include "generators.hpp"

namespace graft::check {
namespace {

struct Product {
  Shape sizes;  ///< The batch's axes, then m, n and k.
  unsigned coverage;
  std::string note{};
  Values values{};
};

std::vector<Product> products_for(DType dtype) {
  if (is_half(dtype)) return {{{13, 17, 19}, kDense | kLayouts}, {{16, 32, 64}, kDense}};
  constexpr unsigned kTuned = kDense | kLayouts;
  const double huge = dtype == DType::f32 ? 1e18 : 1e152;
  std::vector<Product> all{
      {{1, 1, 1}, kEverything},
      {{13, 17, 19}, kEverything},
      {{64, 64, 64}, kEverything},
      {{65, 133, 37}, kEverything},
      // A dense layer and its two gradients.
      {{64, 10, 80}, kTuned},
      {{64, 80, 10}, kTuned},
      {{80, 10, 64}, kTuned},
      // Past a cache block along each of k, m and n; then along all, for several threads.
      {{19, 70, 1100}, kTuned},
      {{5, 9, 4200}, kTuned},
      {{1100, 35, 20}, kTuned},
      {{13, 4200, 11}, kTuned},
      {{150, 170, dtype == DType::f32 ? 530 : 140}, kTuned},
      // Matrix by vector, dot and outer products, and skinny ones.
      {{1, 301, 517}, kEverything},
      {{301, 1, 517}, kEverything},
      {{1, 1, 5003}, kTuned | kViews},
      {{70, 90, 1}, kTuned | kViews},
      {{3, 301, 270}, kTuned},
      {{301, 3, 270}, kTuned},
      // Rows so short that a vector holds several.
      {{4001, 3, 3}, kEverything},
      {{2, 131, 2, 4}, kTuned},
      {{70, 7, 1}, kTuned},
      {{75, 3, 2}, kDense, "_narrow"},
      {{203, 8, 5}, kTuned, "_non_finite", Values{}.with({kNan, kInfinity, -kInfinity}, 0.01)},
      // Batches.
      {{3, 7, 18, 9}, kEverything},
      {{2, 3, 9, 5, 33}, kEverything},
      {{300, 4, 5, 6}, kTuned},
      {{37, 16, 16, 16}, kTuned | kViews},
      {{21, 9, 23, 31}, kTuned},
      {{5, 50, 70, 60}, kTuned},
      {{23, 37, 19}, kTuned, "_non_finite", Values{}.with({kNan, kInfinity, -kInfinity}, 0.005)},
      {{23, 37, 19}, kDense, "_huge", Values::uniform(-huge, huge)},
      {{23, 37, 300}, kDense, "_positive", Values::uniform(0.5, 1)}};
  if (dtype == DType::f32) {
    // Weights that outgrow a core's caches, for few rows; then short sums with many results, on
    // rows that are a page apart if a is transposed.
    for (const Shape& sizes : {Shape{1, 700, 810}, Shape{5, 700, 810}, Shape{45, 700, 810},
                               Shape{100, 330, 70}, Shape{1024, 520, 9}}) {
      all.push_back({sizes, kTuned});
    }
  }
  // Every remainder of a register tile's rows and columns.
  for (std::int64_t n = 2; n <= 66; ++n) {
    all.push_back({{1 + n % 17, n, 1 + n % 9}, kDense});
  }
  return all;
}

void add(Trials& trials, DType dtype, const Product& product, const Gemm::Params& params) {
  const std::size_t batch_rank = product.sizes.size() - 3;
  const std::int64_t m = product.sizes[batch_rank];
  const std::int64_t n = product.sizes[batch_rank + 1];
  const std::int64_t k = product.sizes[batch_rank + 2];
  const auto matrices = [&](std::int64_t rows, std::int64_t columns) {
    Shape shape = product.sizes.subrange(0, batch_rank);
    shape.push_back(rows);
    shape.push_back(columns);
    return Data{dtype, shape, product.values};
  };
  Accuracy accuracy = Accuracy::of_sum(k);
  accuracy.magnitude = [params](const Evidence& evidence) {
    const Gemm::Params absolute{std::abs(params.alpha), std::abs(params.beta)};
    return evidence.of_magnitudes(params_bytes<Gemm>(absolute));
  };
  std::string label = label_of(product.sizes) + product.note;
  if (params.alpha != 1) label += fmt::format("_alpha{}", params.alpha);
  if (params.beta != 0) label += fmt::format("_beta{}", params.beta);
  trials.add<Gemm>(params, {label_of(dtype, label),
                            {matrices(m, k), matrices(k, n), matrices(m, n)},
                            accuracy,
                            product.coverage,
                            fmt::format("alpha {}, beta {}", params.alpha, params.beta)});
}

}  // namespace

void add_gemm_trials(Trials& trials) {
  // The reference takes about a millisecond for this many products.
  constexpr std::int64_t kCheap = 1'500'000;
  for (const DType dtype : {DType::f32, DType::f64, DType::f16, DType::bf16}) {
    for (const Product& product : products_for(dtype)) {
      add(trials, dtype, product, {1, 0});
      if (element_count(product.sizes) < kCheap) add(trials, dtype, product, {-0.7, 1.3});
    }
    for (const Gemm::Params params : {Gemm::Params{1, 1}, {0.3, 0}, {0, -2}}) {
      add(trials, dtype, {{13, 70, 300}, kDense | kLayouts}, params);
    }
  }
}

}  // namespace graft::check
