#include <cmath>
#include <graft/capabilities/activation.hpp>

#include "generators.hpp"

namespace graft::check {
namespace {

// Besides those of the sum: an exp in each term and one in the result, and a few operations.
constexpr double kRoundings = 2 * kElementaryUlps + 4;

struct Rows {
  std::string label;
  Shape shape;
  std::int64_t axis;
  unsigned coverage;
  Values values = Values::uniform(-6, 6);  ///< Of x, or of dy.

  std::int64_t length() const { return shape[resolve_axis(axis, shape.size())]; }

  /// Gives each element the sum of the sizes of those in its row.
  Reals sums(const Reals& terms) const {
    const std::size_t step =
        Layout::dense(DType::f64, shape).strides[resolve_axis(axis, shape.size())];
    const auto row_start = [&](std::size_t i) { return i - i / step % length() * step; };
    Reals totals(terms.size());
    for (std::size_t i = 0; i < terms.size(); ++i) {
      totals[row_start(i)] += std::abs(terms[i]);
    }
    for (std::size_t i = 0; i < terms.size(); ++i) {
      totals[i] = totals[row_start(i)];
    }
    return totals;
  }
};

std::vector<Rows> rows_for(DType dtype) {
  if (is_half(dtype)) return {{"5x19", {5, 19}, -1, kDense | kViews}};
  const Values usual = Values::uniform(-6, 6);
  const double huge = dtype == DType::f32 ? 1e30 : 1e290;
  std::vector<Rows> all{
      {"vector", {131}, 0, kDense | kViews},
      {"classes", {64, 10}, -1, kEverything},
      {"first_axis", {19, 35}, 0, kEverything},
      {"middle_axis", {3, 7, 5, 9}, -3, kEverything},
      {"last_axis", {3, 5, 37}, 2, kEverything},
      {"long_rows", {3, 20011}, -1, kDense},
      {"very_long_row", {140009}, 0, kDense},
      {"long_columns", {1103, 33}, 0, kDense | kViews},
      {"many_long_columns", {301, 101}, 0, kDense},
      {"mostly_masked_columns", {67, 40}, 0, kDense, usual.with({-kInfinity}, 0.95)},
      {"far_apart_columns", {67, 40}, 0, kDense, Values::uniform(-900, 900)},
      {"masked_columns", {3, 40}, 0, kDense, usual.with({-kInfinity}, 0.5)},
      {"non_finite_columns", {21, 40}, 0, kDense, usual.with({kNan, kInfinity}, 0.02)},
      {"many_rows", {5003, 13}, -1, kDense},
      {"wide_columns", {2, 11, 3001}, 1, kDense},
      {"far_apart", {9, 37}, -1, kDense, Values::uniform(-900, 900)},
      {"far_from_zero", {9, 37}, -1, kDense, Values::uniform(1e4, 1e4 + 8)},
      {"far_below_zero", {9, 37}, -1, kDense, Values::uniform(-1e4 - 8, -1e4)},
      {"huge", {9, 37}, -1, kDense, Values::uniform(-huge, huge)},
      {"masked", {40, 21}, -1, kDense | kLayouts, usual.with({-kInfinity}, 0.3)},
      {"all_masked", {40, 2}, -1, kDense | kLayouts, usual.with({-kInfinity}, 0.5)},
      {"non_finite", {40, 21}, -1, kDense | kLayouts, usual.with({kNan, kInfinity}, 0.02)}};
  for (const std::int64_t length : tail_lengths()) {
    all.push_back({label_of({3, length}), {3, length}, -1, kDense});
  }
  return all;
}

Reals softmax_magnitude(const Rows& /*rows*/, const Evidence& evidence) {
  Reals y = evidence.operand(1);
  // Rounding x - m costs exp half an epsilon for each unit of it, and -log y is at least that many.
  for (double& each : y) {
    if (each > 0) each *= 1 - std::log(each) / kRoundings;
  }
  return y;
}

Reals log_softmax_magnitude(const Rows& /*rows*/, const Evidence& evidence) {
  Reals y = evidence.operand(1);
  // The sum's relative error is the logarithm's absolute one.
  for (double& each : y) {
    each = 1 + std::abs(each);
  }
  return y;
}

Reals softmax_gradient_magnitude(const Rows& rows, const Evidence& evidence) {
  const Reals y = evidence.operand(0);
  Reals products = evidence.operand(1);
  for (std::size_t i = 0; i < y.size(); ++i) {
    products[i] *= y[i];
  }
  Reals magnitude = rows.sums(products);
  for (std::size_t i = 0; i < y.size(); ++i) {
    magnitude[i] = std::abs(products[i]) + y[i] * magnitude[i];
  }
  return magnitude;
}

Reals log_softmax_gradient_magnitude(const Rows& rows, const Evidence& evidence) {
  const Reals y = evidence.operand(0);
  const Reals dy = evidence.operand(1);
  Reals magnitude = rows.sums(dy);
  for (std::size_t i = 0; i < y.size(); ++i) {
    magnitude[i] = std::abs(dy[i]) + std::exp(y[i]) * magnitude[i];
  }
  return magnitude;
}

/// `y` fills a gradient's first operand.
template <class C>
void add(Trials& trials, Reals (*magnitude)(const Rows&, const Evidence&),
         const std::optional<Values>& y = std::nullopt) {
  for (const DType dtype : {DType::f32, DType::f64, DType::f16, DType::bf16}) {
    for (const Rows& rows : rows_for(dtype)) {
      std::vector<Data> operands{{dtype, rows.shape, rows.values}, {dtype, rows.shape}};
      if (y) operands.insert(operands.begin(), {dtype, rows.shape, *y});
      const Accuracy accuracy{1, kRoundings, rows.length(), std::bind_front(magnitude, rows)};
      trials.add<C>({rows.axis}, {label_of(dtype, rows.label), operands, accuracy, rows.coverage,
                                  "axis " + std::to_string(rows.axis)});
    }
  }
}

}  // namespace

void add_softmax_trials(Trials& trials) {
  add<Softmax>(trials, softmax_magnitude);
  add<SoftmaxGradient>(trials, softmax_gradient_magnitude, Values::uniform(0.001, 1));
  add<LogSoftmax>(trials, log_softmax_magnitude);
  add<LogSoftmaxGradient>(trials, log_softmax_gradient_magnitude, Values::uniform(-9, 0));
}

}  // namespace graft::check
