// What is worked out from an element's neighbours: in a window, or across channels.
#include <fmt/core.h>

#include <cmath>
#include <graft/capabilities/columns.hpp>
#include <graft/capabilities/convolution.hpp>
#include <graft/capabilities/lrn.hpp>

#include "borrowed.hpp"

namespace graft::check {
namespace {

/// Adds a linear capability from `x` to `y`, and its transpose.
template <class Forward, class Transpose>
void add_both_ways(Trials& trials, const typename Forward::Params& params, Trial trial,
                   const Accuracy& forward) {
  Trial transposed = trial;
  std::swap(transposed.operands[0], transposed.operands[1]);
  trials.add<Transpose>(params, std::move(transposed));
  trial.accuracy = forward;
  trials.add<Forward>(params, std::move(trial));
}

/// `window` with new operands, for results that add up to a window's elements.
Trial over(const Borrowed<MaxPool>& window, const Shape& y) {
  const bool is_finite = !window.label.ends_with("_non_finite");
  const Values values = is_finite ? Values{} : Values{}.with({kNan, kInfinity, -kInfinity}, 0.01);
  const Shape& x = window.operands[0].shape;
  const Shape taps(std::span(window.params.size, spatial_rank(x)));
  return {window.label,
          {{window.dtype(), x, values}, {window.dtype(), y, values}},
          Accuracy::of_sum(element_count(taps)),
          is_finite ? window.coverage : kDense,
          window.parameters};
}

void add_columns(Trials& trials, const Borrowed<MaxPool>& window) {
  const Shape columns = Im2Col::output_shape(window.params, window.operands[0].shape);
  add_both_ways<Im2Col, Col2Im>(trials, window.params, over(window, columns), {});
}

void add_means(Trials& trials, const Borrowed<MaxPool>& window) {
  const auto& [size, sliding] = window.params;
  Trial trial = over(window, window.operands[1].shape);
  AveragePool::Params params{{size[0], size[1], size[2]}, sliding};
  add_both_ways<AveragePool, AveragePoolGradient>(trials, params, trial, trial.accuracy);
  if (sliding.pad_before[0] + sliding.pad_after[0] == 0) return;
  params.count_padding = 1;
  trial.label += "_padding_counts";
  trial.parameters += ", padding counts";
  trial.coverage = kDense;
  add_both_ways<AveragePool, AveragePoolGradient>(trials, params, trial, trial.accuracy);
}

struct Normalised {
  std::string label;
  Shape shape;
  unsigned coverage;
  Lrn::Params params{5, 0.5, 0.75, 2};  ///< The default alpha would hide a wrong sum.
  Values values = Values::uniform(-3, 3);
};

std::vector<Normalised> normalised_for(DType dtype) {
  constexpr unsigned kTuned = kDense | kLayouts;
  const Shape usual{2, 19, 5, 7};
  std::vector<Normalised> all{{"usual", usual, kEverything}};
  if (is_half(dtype)) return all;
  all.insert(all.end(), {{"defaults", usual, kTuned, {}},
                         {"even_size", usual, kEverything, {4, 1, 0.6, 1}},
                         {"size1", usual, kTuned, {1, 0.3, 1, 0.5}},
                         {"size2", usual, kTuned, {2, 0.3, 0.5, 1}},
                         {"wider_than_channels", {2, 3, 33}, kTuned, {11, 2, 0.75, 1}},
                         {"widest", {2, 5, 9}, kTuned, {1 << 30, 1e8, 0.75, 1}},
                         {"negative_beta", usual, kDense, {3, 0.2, -0.5, 1}},
                         {"beta0", usual, kDense, {3, 0.2, 0, 1}},
                         {"alpha0", usual, kDense, {3, 0, 0.75, 3}},
                         {"no_spatial_axis", {7, 67}, kEverything},
                         {"one_channel", {3, 1, 20}, kTuned},
                         {"three_spatial_axes", {2, 6, 3, 4, 5}, kTuned | kViews},
                         {"many_channels", {1, 1100, 3}, kTuned},
                         {"large", {3, 32, 23, 27}, kTuned},
                         // A sum that slides along the channels would never recover from these.
                         {"nan", usual, kTuned, {3, 0.5, 0.75, 1}, Values{}.with({kNan}, 0.01)},
                         {"spikes", usual, kTuned, {3, 0.5, 0.25, 1}, Values{}.with({3e3}, 0.02)}});
  return all;
}

/// With no negative input, the gradient is dy * base^-beta less a sum that has the sign of beta.
Reals lrn_gradient_magnitude(const Lrn::Params& params, const Evidence& evidence) {
  Reals magnitude = evidence.of_magnitudes(evidence.params);
  if (params.beta <= 0) return magnitude;
  const Reals dy = evidence.operand(1);
  const double largest_factor = std::pow(params.bias, -params.beta);
  for (std::size_t i = 0; i < dy.size(); ++i) {
    magnitude[i] = 2 * std::abs(dy[i]) * largest_factor - magnitude[i];
  }
  return magnitude;
}

}  // namespace

void add_window_trials(Trials& trials) {
  for (const Borrowed<MaxPool>& window : borrow<MaxPool>(add_pool_trials, trials.seed())) {
    if (window.label.ends_with("_ties")) continue;
    add_means(trials, window);
    add_columns(trials, window);
  }
  // Columns serve convolutions, whose windows overlap more than those of pools.
  for (const auto& layer : borrow<Convolution>(add_convolution_trials, trials.seed())) {
    const bool is_varied = layer.label.ends_with("_huge") || layer.label.ends_with("_non_finite");
    if (layer.dtype() != DType::f32 || is_varied) continue;
    Borrowed<MaxPool> window{layer, {.window = layer.params.window}};
    const Shape& w = layer.operands[1].shape;
    std::copy(w.begin() + 2, w.end(), window.params.size);
    window.label += "_of_convolution";
    window.coverage = kDense;
    add_columns(trials, window);
  }
}

void add_lrn_trials(Trials& trials) {
  for (const DType dtype : {DType::f32, DType::f64, DType::f16, DType::bf16}) {
    for (const auto& [label, shape, coverage, params, values] : normalised_for(dtype)) {
      // A power may be exp(-beta * log(base)), and that exponent stays below 4 here.
      Accuracy accuracy = Accuracy::of_sum(std::min(params.size, shape[1]));
      accuracy.roundings += 5 * kElementaryUlps;
      Trial trial{label_of(dtype, label),
                  {{dtype, shape, values}, {dtype, shape}},
                  accuracy,
                  coverage,
                  fmt::format("size {}, alpha {}, beta {}, bias {}", params.size, params.alpha,
                              params.beta, params.bias)};
      trials.add<Lrn>(params, trial);
      trial.operands.push_back({dtype, shape});
      trial.accuracy.magnitude = std::bind_front(lrn_gradient_magnitude, params);
      trials.add<LrnGradient>(params, trial);
    }
  }
}

}  // namespace graft::check
