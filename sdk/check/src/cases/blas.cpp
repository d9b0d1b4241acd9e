#include <fmt/core.h>

#include <cmath>
#include <graft/capabilities/blas.hpp>

#include "generators.hpp"

namespace graft::check {
namespace {

/// A shape and what fills it.
struct Filled : Sized {
  std::string note{};
  Values values{};

  std::string label(DType dtype) const { return label_of(dtype, label_of(shape) + note); }
};

Values with_nan() { return Values{}.with({kNan}, 0.01); }
Values with_infinities() { return Values{}.with({kInfinity, -kInfinity}, 0.01); }

/// The bound for a sum whose terms are scaled by `absolute`, which has no negative factor.
template <class C>
Accuracy scaled_sum(std::int64_t terms, const typename C::Params& absolute) {
  Accuracy accuracy = Accuracy::of_sum(terms);
  accuracy.magnitude = [absolute](const Evidence& evidence) {
    return evidence.of_magnitudes(params_bytes<C>(absolute));
  };
  return accuracy;
}

void add_gemv(Trials& trials, DType dtype, const Filled& a, const Gemv::Params& params,
              const Values& y = {}) {
  const auto [alpha, beta] = params;
  trials.add<Gemv>(params,
                   {fmt::format("{}_alpha{}_beta{}", a.label(dtype), alpha, beta),
                    {{dtype, a.shape, a.values}, {dtype, {a.shape[1]}}, {dtype, {a.shape[0]}, y}},
                    scaled_sum<Gemv>(a.shape[1], {std::abs(alpha), std::abs(beta)}),
                    a.coverage,
                    fmt::format("alpha {}, beta {}", alpha, beta)});
}

void add_gemvs(Trials& trials, DType dtype) {
  constexpr unsigned kTuned = kDense | kLayouts;
  const Filled usual{{{37, 67}, kEverything}};
  for (const Gemv::Params params : {Gemv::Params{1, 0}, {-0.7, 1.3}}) {
    add_gemv(trials, dtype, usual, params);
    if (is_half(dtype)) continue;
    // The last three are worth several threads, and the narrow ones are past a cache block.
    for (const Sized& size : {Sized{{1, 1}, kEverything},
                              {{1, 67}, kEverything},
                              {{67, 1}, kEverything},
                              {{64, 64}, kTuned},
                              {{3, 20011}, kTuned},
                              {{20011, 3}, kTuned},
                              {{301, 517}, kTuned}}) {
      add_gemv(trials, dtype, {size}, params);
    }
  }
  if (is_half(dtype)) return;
  // Every remainder of a register tile's rows and columns.
  for (std::int64_t n = 2; n <= 35; ++n) {
    add_gemv(trials, dtype, {{{n, 2 + n * 7 % 34}, kDense}}, {1, 1});
    add_gemv(trials, dtype, {{{n, 3}, n % 8 == 1 ? kTuned : kDense}}, {0.3, 0});
  }
  for (const Gemv::Params params : {Gemv::Params{1, 0}, {0, 0}, {0, 1}, {2, -1}}) {
    add_gemv(trials, dtype, {{usual.shape, kTuned}, "_nan", with_nan()}, params);
    add_gemv(trials, dtype, {{usual.shape, kDense}, "_infinite", with_infinities()}, params,
             with_nan());
  }
}

std::vector<Filled> vectors_for(DType dtype) {
  std::vector<Filled> all{{{{67}, kEverything}}};
  if (is_half(dtype)) return all;
  all.clear();
  for (const Sized& size : elementwise_sizes()) {
    all.push_back({size});
  }
  for (const std::int64_t length : tail_lengths()) {
    all.push_back({{{length}, kDense}});
  }
  all.push_back({{{1031}, kEverything}, "_positive", Values::uniform(0.5, 1)});
  all.push_back({{{67}, kDense | kViews}, "_nan", with_nan()});
  all.push_back({{{67}, kDense | kViews}, "_infinite", with_infinities()});
  all.push_back({{{67}, kDense}, "_zeros", Values::among({0.0, -0.0})});
  return all;
}

void add_scaled(Trials& trials, DType dtype, const Filled& vector, double alpha) {
  const Data x{dtype, vector.shape, vector.values};
  const std::string label = fmt::format("{}_alpha{}", vector.label(dtype), alpha);
  const std::string parameters = fmt::format("alpha {}", alpha);
  trials.add<Scal>({alpha}, {label, {x}, {.ulps = 1}, vector.coverage, parameters});
  trials.add<Axpy>({alpha}, {label,
                             {x, {dtype, vector.shape}},
                             scaled_sum<Axpy>(2, {std::abs(alpha)}),
                             vector.coverage,
                             parameters});
}

Trial measure(DType dtype, const Filled& vector) {
  return {vector.label(dtype),
          {{dtype, vector.shape, vector.values}, {dtype, {}}},
          Accuracy::of_sum(element_count(vector.shape)),
          vector.coverage};
}

void add_vectors(Trials& trials, DType dtype, const Filled& vector) {
  add_scaled(trials, dtype, vector, -0.7);
  if (!vector.note.empty()) {
    for (const double alpha : {0.0, 1.0, kInfinity, kNan}) {
      add_scaled(trials, dtype, {{vector.shape, kDense}, vector.note, vector.values}, alpha);
    }
  }
  Trial trial = measure(dtype, vector);
  trials.add<Asum>({}, trial);
  trials.add<Nrm2>({}, trial);
  trial.operands.insert(trial.operands.begin(), {dtype, vector.shape});
  trials.add<Dot>({}, trial);
  trial.operands.pop_back();
  trial.accuracy = {.signed_zeros = true};
  trials.add<Swap>({}, trial);
}

/// Vectors whose squares overflow or underflow, though their norm does not.
void add_extreme_norms(Trials& trials, DType dtype) {
  const double huge = dtype == DType::f64 ? 1e300 : 1e35;
  const std::pair<std::string, Values> kinds[] = {
      {"_huge", Values::uniform(-huge, huge)},
      {"_tiny", Values::uniform(-1 / huge, 1 / huge)},
      {"_one_huge", Values{}.with({huge}, 0)},
      {"_one_tiny", Values::among({0}).with({-1 / huge}, 0)},
      {"_barely_squared", Values::uniform(0, dtype == DType::f64 ? 1e-160 : 1e-21)}};
  for (const auto& [note, values] : kinds) {
    trials.add<Nrm2>({}, measure(dtype, {{{67}, kDense | kViews}, note, values}));
    if (is_half(dtype)) continue;
    trials.add<Nrm2>({}, measure(dtype, {{{70001}, kDense}, note, values}));
  }
}

}  // namespace

void add_blas_trials(Trials& trials) {
  for (const DType dtype : {DType::f32, DType::f64, DType::f16, DType::bf16}) {
    add_gemvs(trials, dtype);
    for (const Filled& vector : vectors_for(dtype)) {
      add_vectors(trials, dtype, vector);
    }
    if (dtype != DType::f16) add_extreme_norms(trials, dtype);
  }
}

}  // namespace graft::check
