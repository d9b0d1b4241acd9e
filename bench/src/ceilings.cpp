// Built for this very CPU.
#include "ceilings.hpp"

#include <algorithm>
#include <cstring>
#include <thread>

#include "row.hpp"

namespace bench {
namespace {

#ifdef __AVX512F__
constexpr std::size_t kVectorBytes = 64;
#elifdef __AVX__
constexpr std::size_t kVectorBytes = 32;
#else
constexpr std::size_t kVectorBytes = 16;
#endif
using Vector = float __attribute__((vector_size(kVectorBytes)));

// Enough independent sums to fill two pipes of latency 5, and few enough for 16 registers.
constexpr int kChains = 12;
constexpr std::int64_t kTurns = 10'000'000;

void multiply_and_add() {
  const volatile float opaque = 0.5;
  const Vector half = Vector{} + opaque;
  Vector sums[kChains];
  for (Vector& sum : sums) {
    sum = Vector{} + opaque;
  }
  for (std::int64_t turn = 0; turn < kTurns; ++turn) {
#pragma GCC unroll 12
    for (Vector& sum : sums) {
      sum = sum * half + half;
    }
  }
  for (const Vector& sum : sums) {
    asm volatile("" ::"m"(sum));
  }
}

/// The shortest of several times in which each thread does `work(thread)`.
double best_seconds(std::size_t threads, const std::function<void(std::size_t)>& work) {
  auto time = timed([&] {
    std::vector<std::jthread> running;
    running.reserve(threads);
    for (std::size_t thread = 0; thread < threads; ++thread) {
      running.emplace_back(work, thread);
    }
  });
  double best = time(1);
  for (int turn = 0; turn < 10; ++turn) {
    best = std::min(best, time(1));
  }
  return best;
}

}  // namespace

Ceilings measure_ceilings(std::size_t threads) {
  constexpr std::int64_t kFloats = 64 << 20;
  const graft::Tensor source = graft::Tensor::zeros(graft::DType::f32, {kFloats});
  const graft::Tensor target = graft::Tensor::zeros(graft::DType::f32, {kFloats});
  const std::size_t share = kFloats / threads;
  const double copying = best_seconds(threads, [&](std::size_t thread) {
    std::memcpy(data_of(target) + thread * share, data_of(source) + thread * share,
                share * sizeof(float));
  });
  const double adding = best_seconds(threads, [](std::size_t /*thread*/) { multiply_and_add(); });
  const std::size_t lanes = kVectorBytes / sizeof(float);
  return {static_cast<double>(2 * lanes * kChains * kTurns * threads) / adding,
          static_cast<double>(2 * sizeof(float) * share * threads) / copying};
}

}  // namespace bench
