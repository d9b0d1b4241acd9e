// The gradients of derivatives/functions.hpp, worked out on paper. Each returns the value.
#pragma once

#include "derivatives/problem.hpp"

namespace bench {

double product_value(Numbers x, Numbers data, std::span<double> unused);
double product_gradient(Numbers x, Numbers data, std::span<double> gradient);
double least_squares_gradient(Numbers x, Numbers data, std::span<double> gradient);
double log_sum_exp_gradient(Numbers x, Numbers data, std::span<double> gradient);
double mixture_gradient(Numbers x, Numbers data, std::span<double> gradient);
double integration_gradient(Numbers x, Numbers data, std::span<double> gradient);
double recurrence_gradient(Numbers x, Numbers data, std::span<double> gradient);

}  // namespace bench
