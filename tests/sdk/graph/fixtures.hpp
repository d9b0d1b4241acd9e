#pragma once

#include <cmath>
#include <graft/graph.hpp>
#include <random>

#include "support/catch.hpp"

namespace graft::test {

using Doubles = std::vector<double>;

/// The plugin "subset" has the capabilities in `subset`: by default, the six that every model
/// needs.
inline Runtime runtime_on(std::vector<std::string> backends,
                          const std::string& subset = "map reduce scan gather scatter gemm") {
  return Runtime({.backends = std::move(backends),
                  .plugin_path = {GRAFT_TEST_PLUGIN_DIR},
                  .plugins = {{"subset", {{"only", subset}}}}});
}

inline Doubles values_of(const Runtime& runtime, const Array& x) {
  return evaluate(runtime, cast(x, DType::f64)).to_vector<double>();
}

/// Float64, uniform in (-1, 1).
inline Array random_array(const Shape& shape, std::mt19937& random) {
  Doubles values(element_count(shape));
  for (double& value : values) {
    value = std::uniform_real_distribution(-1.0, 1.0)(random);
  }
  return Array::from<double>(shape, values);
}

/// One slice along the first axis.
inline Array member_of(const Array& x, std::int64_t index) {
  return squeeze(slice(x, 0, {index, index + 1}), 0);
}

/// The product of the slices, as a loop.
inline Array product_of(const Array& x, From from = From::first) {
  return fold(std::multiplies(), ones({}, x.dtype()), x, from);
}

/// The largest difference, over the largest expected magnitude or 1. Infinite if any is NaN.
inline double distance(const Doubles& actual, const Doubles& expected) {
  if (actual.size() != expected.size()) return INFINITY;
  double difference = 0;
  double scale = 1;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (std::isnan(actual[i] - expected[i])) return INFINITY;
    difference = std::max(difference, std::abs(actual[i] - expected[i]));
    scale = std::max(scale, std::abs(expected[i]));
  }
  return difference / scale;
}

/// Such as "gemm@native", for each step.
inline std::vector<std::string> steps_of(const Program& program) {
  std::vector<std::string> steps;
  for (const StepInfo& step : program.steps()) {
    steps.push_back(step.capability + "@" + step.backend);
  }
  return steps;
}

}  // namespace graft::test
