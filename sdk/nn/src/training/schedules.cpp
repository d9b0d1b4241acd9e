#include <algorithm>
#include <cmath>
#include <graft/nn/schedules.hpp>
#include <graft/types/error.hpp>
#include <numbers>
#include <string>

namespace graft::nn {
namespace {

void expect_steps(const std::string& schedule, std::int64_t steps) {
  if (steps < 1) throw Error(schedule + " needs at least 1 step, not " + std::to_string(steps));
}

double ratio(std::int64_t a, std::int64_t b) {
  return static_cast<double>(a) / static_cast<double>(b);
}

}  // namespace

Schedule step_decay(std::int64_t period, double factor) {
  expect_steps("step_decay", period);
  return [=](std::int64_t steps) { return std::pow(factor, std::floor(ratio(steps, period))); };
}

Schedule exponential_decay(std::int64_t period, double factor) {
  expect_steps("exponential_decay", period);
  return [=](std::int64_t steps) { return std::pow(factor, ratio(steps, period)); };
}

Schedule cosine_decay(std::int64_t length, double last) {
  expect_steps("cosine_decay", length);
  return [=](std::int64_t steps) {
    const double angle = std::numbers::pi * ratio(std::min(steps, length), length);
    return last + (1 - last) * (1 + std::cos(angle)) / 2;
  };
}

Schedule warm_up(std::int64_t length, Schedule rest) {
  expect_steps("warm_up", length);
  return [length, rest = std::move(rest)](std::int64_t steps) {
    if (steps < length) return ratio(steps + 1, length);
    return rest ? rest(steps - length) : 1.0;
  };
}

}  // namespace graft::nn
