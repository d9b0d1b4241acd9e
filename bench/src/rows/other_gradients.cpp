// The functions of derivatives/functions.hpp on the tape, as scalar folds, and on arrays.
#include "derivatives/contenders.hpp"
#include "derivatives/functions.hpp"
#include "peers/adolc.hpp"
#include "peers/hand_written.hpp"

namespace bench {
namespace {

namespace scalar = graft::scalar;
using graft::Array;
using Active = scalar::Active<>;
using Variables = scalar::Variables<>;

template <std::size_t kCount>
std::array<Active, kCount> first_of(const Variables& x) {
  std::array<Active, kCount> some;
  std::copy_n(x.begin(), kCount, some.begin());
  return some;
}

std::span<const std::array<double, 2>> points_of(Numbers data) {
  return {reinterpret_cast<const std::array<double, 2>*>(data.data()), data.size() / 2};
}

/// The slice at a position along an axis, without that axis.
Array at(const Array& x, std::int64_t axis, std::int64_t position) {
  return squeeze(slice(x, axis, {position, position + 1}), axis);
}

Active least_squares_fold(const Variables& x, Numbers data) {
  const auto body = [](auto sum, const auto& point, const auto& coefficients) {
    return sum + squared_error<decltype(sum)>(coefficients, point.data());
  };
  return scalar::fold(scalar::WithParameters{first_of<kCoefficients>(x), body}, 0, points_of(data));
}

Array least_squares_arrays(const Array& x, const Array& data) {
  Array fitted = at(x, 0, 0);
  for (std::int64_t k = 1; k < x.size(); ++k) {
    fitted = fitted * at(data, 1, 0) + at(x, 0, k);
  }
  return sum(square(fitted - at(data, 1, 1)));
}

Active log_sum_exp_fold(const Variables& x, Numbers /*data*/) {
  const double largest = value_of(std::ranges::max(x));
  const auto body = [=](auto sum, auto term) { return sum + exp(term - largest); };
  return largest + log(scalar::fold(body, 0, x));
}

Array log_sum_exp_arrays(const Array& x, const Array& /*data*/) { return logsumexp(x); }

Active mixture_fold(const Variables& x, Numbers data) {
  const auto body = [](auto sum, const auto& point, const auto& mixture) {
    return sum + log_density(mixture, point.data());
  };
  return scalar::fold(scalar::WithParameters{mixture_of<Active>(x), body}, 0, points_of(data));
}

Array mixture_arrays(const Array& x, const Array& data) {
  const std::vector<Array> p = split(reshape(x, {-1, 5}), 5, 1);
  const Array heights = p[0] + log(p[3] * p[4] / sum(exp(p[0])));
  const Array u = (at(data, 1, 0) - p[1]) * p[3];
  const Array v = (at(data, 1, 1) - p[2]) * p[4];
  return sum(log(sum(exp(heights - 0.5 * (u * u + v * v)), 0)));
}

Active integration_fold(const Variables& x, Numbers data) {
  const auto body = [](const auto& y, double h, const auto& rates) {
    return runge_kutta(y, h, rates);
  };
  const auto y =
      scalar::fold(scalar::WithParameters{first_of<4>(x), body}, std::array{x[4], x[5]}, data);
  return y[0] + y[1];
}

Array integration_arrays(const Array& x, const Array& data) {
  const std::array rates{at(x, 0, 0), at(x, 0, 1), at(x, 0, 2), at(x, 0, 3)};
  const auto body = [&](const std::array<Array, 2>& y, const Array& h) {
    return runge_kutta(y, h, rates);
  };
  const auto y = graft::fold(body, std::array{at(x, 0, 4), at(x, 0, 5)}, data);
  return y[0] + y[1];
}

constexpr auto kRecurrenceStep = [](const auto& state, const auto& input) {
  const auto h = tanh(kDecay * state.first + input);
  return std::pair(h, state.second + h * h);
};

Active recurrence_fold(const Variables& x, Numbers /*data*/) {
  return scalar::fold(kRecurrenceStep, std::pair(0, 0), x).second;
}

Array recurrence_arrays(const Array& x, const Array& /*data*/) {
  const Array zero = graft::zeros({}, x.dtype());
  return graft::fold(kRecurrenceStep, std::pair(zero, zero), x).second;
}

/// One function in its other forms.
struct Forms {
  Active (*fold)(const Variables& x, Numbers data);
  ArrayFunction<Array> arrays;
  ScalarWork by_hand;
  bool sequential = false;  ///< Then PyTorch needs a Python loop.
};

template <class Function>
void add_rows(const Context& context, const Problem& problem, Function function, const Forms& forms,
              Rows& rows) {
  const bool slow = problem.size != 10'000;
  rows.push_back({.name = problem.row_name("gradient on scalars"),
                  .graft = {scalar_gradient("tape", problem, function),
                            scalar_gradient("fold", problem, forms.fold)},
                  .peers = {scalar_contender("hand-written", problem, {forms.by_hand}),
                            adolc_recording(problem, function), adolc_replaying(problem, function)},
                  .slow = slow});
  Row arrays{.name = problem.row_name("gradient on arrays"),
             .graft = {array_contender(context, "arrays", problem, forms.arrays, {true, true})},
             .peers = {problem.python_peer(context, "JAX", "jax", "gradient")},
             .slow = slow};
  if (!forms.sequential || problem.size <= 100) {
    arrays.peers.push_back(problem.python_peer(context, "PyTorch", "torch", "gradient"));
  }
  rows.push_back(std::move(arrays));
}

}  // namespace

void add_other_gradient_rows(const Context& context, Rows& rows) {
  for (const std::int64_t size : {100, 10'000, 1'000'000}) {
    const auto many_inputs = [=] {
      return std::vector{random_doubles({size}, 0, 1), random_doubles({1}, 0, 1)};
    };
    const auto many_points = [=](std::int64_t parameters) {
      return [=] {
        return std::vector{random_doubles({parameters}, 1, 0.5), random_doubles({size, 2}, 0, 1)};
      };
    };
    const auto many_steps = [=] {
      const double h = 10 / static_cast<double>(size);
      return std::vector{random_doubles({6}, 1, 0.5), random_doubles({size}, h, h / 10)};
    };
    add_rows(context, {"least squares", size, many_points(kCoefficients), 20}, kLeastSquares,
             {least_squares_fold, least_squares_arrays, least_squares_gradient}, rows);
    add_rows(context, {"log-sum-exp", size, many_inputs, 4}, kLogSumExp,
             {log_sum_exp_fold, log_sum_exp_arrays, log_sum_exp_gradient}, rows);
    add_rows(context, {"Gaussian mixture", size, many_points(kMixtureParameters), 50}, kMixture,
             {mixture_fold, mixture_arrays, mixture_gradient}, rows);
    add_rows(context, {"RK4", size, many_steps, 60}, kIntegration,
             {integration_fold, integration_arrays, integration_gradient, true}, rows);
    add_rows(context, {"recurrence", size, many_inputs, 6}, kRecurrence,
             {recurrence_fold, recurrence_arrays, recurrence_gradient, true}, rows);
  }
}

}  // namespace bench
