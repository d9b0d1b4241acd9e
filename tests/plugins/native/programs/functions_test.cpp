// The vectorised functions of Map programs, against the C library's in long double.
#include <cmath>
#include <graft/core.hpp>
#include <numbers>
#include <random>

#include "support/catch.hpp"

namespace {

using namespace graft;
using Exact = long double (*)(long double, long double);

/// Uniform from `low` to `high`, or two to the power of that.
struct Span {
  double low = 0, high = 0;
  bool is_exponent = false;
};

struct Sweep {
  Span first, second{};
};

struct Function {
  Opcode opcode;
  Exact exact;
  std::vector<Sweep> sweeps;
};

constexpr Span kAnySize{-126, 127, true};

std::vector<Function> functions() {
  const std::vector<Sweep> angles{{{-7, 7}}, {{-1e3, 1e3}}, {{-30, 34, true}}, {kAnySize}};
  // clang-format off
  return {
      {Opcode::sin, [](long double a, long double) { return std::sin(a); }, angles},
      {Opcode::cos, [](long double a, long double) { return std::cos(a); }, angles},
      {Opcode::log1p, [](long double a, long double) { return std::log1p(a); },
       {{{-1, 2}}, {{-60, 0, true}}, {kAnySize}}},
      {Opcode::expm1, [](long double a, long double) { return std::expm1(a); },
       {{{-1, 1}}, {{0.3, 0.4}}, {{-250, 250}}, {kAnySize}}},
      {Opcode::erf, [](long double a, long double) { return std::erf(a); },
       {{{-1, 1}}, {{-7, 7}}, {kAnySize}}},
      {Opcode::round, [](long double a, long double) { return std::rint(a); },
       {{{-9, 9}}, {{20, 54, true}}}},
      {Opcode::atan2, [](long double a, long double b) { return std::atan2(a, b); },
       {{{-1, 1}, {-1, 1}}, {{0.4, 0.43}, {1, 1.01}}, {{-60, 60, true}, {-60, 60, true}}}},
      {Opcode::pow, [](long double a, long double b) { return std::pow(a, b); },
       {{{0, 9}, {-9, 9}}, {{0.7, 1.42}, {0, 250}}, {{1.39, 1.44}, {200, 600}},
        {{0.9999, 1.0001}, {-8e5, 8e5}}, {kAnySize, {-1, 1}}, {{-9, 9}, {3, 3}}}},
      {Opcode::fmod, [](long double a, long double b) { return std::fmod(a, b); },
       {{{-99, 99}, {-9, 9}}, {{0, 56, true}, {1, 2}}, {kAnySize, kAnySize}}}};
  // clang-format on
}

template <class T>
std::vector<T> draw(const Span& span, std::mt19937_64& random) {
  std::vector<T> values(10007);
  std::uniform_real_distribution<double> uniform(span.low, span.high);
  for (T& value : values) {
    value = static_cast<T>(span.is_exponent ? std::exp2(uniform(random)) : uniform(random));
  }
  return values;
}

Handle<Map> map() { return Runtime(Config{}).require<Map>(); }

template <class T>
std::vector<T> computed(Opcode opcode, const std::vector<T>& a, const std::vector<T>& b) {
  MapBuilder builder;
  const std::array inputs{builder.input(dtype_of<T>), builder.input(dtype_of<T>)};
  builder.output(
      builder.emit(opcode, dtype_of<T>, std::span(inputs).first(opcode_info(opcode).arity)));
  const Shape shape{std::ssize(a)};
  const Tensor result(dtype_of<T>, shape);
  map()(builder.program(), Tensor::from<T>(shape, a), Tensor::from<T>(shape, b), result);
  return result.to_vector<T>();
}

template <class T>
double ulps_between(T actual, long double exact) {
  using Limits = std::numeric_limits<T>;
  if (actual == static_cast<T>(exact) && (std::isinf(actual) || actual == 0)) return 0;
  const int exponent = std::max(std::ilogb(exact), Limits::min_exponent - 1);
  const long double error = std::ldexp(std::abs(actual - exact), Limits::digits - 1 - exponent);
  return std::isnan(error) ? HUGE_VAL : static_cast<double>(error);
}

template <class T>
double worst_ulps(const Function& function, const std::vector<T>& a, const std::vector<T>& b) {
  const std::vector<T> actual = computed(function.opcode, a, b);
  double worst = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    worst = std::max(worst, ulps_between(actual[i], function.exact(a[i], b[i])));
  }
  return worst;
}

}  // namespace

TEMPLATE_TEST_CASE("each function keeps the accuracy that its opcode promises", "", float, double) {
  std::mt19937_64 random(7);
  for (const Function& function : functions()) {
    const OpcodeInfo& info = opcode_info(function.opcode);
    for (const Sweep& sweep : function.sweeps) {
      CAPTURE(info.name, sweep.first.low, sweep.first.high);
      const std::vector<TestType> first = draw<TestType>(sweep.first, random);
      CHECK(worst_ulps(function, first, draw<TestType>(sweep.second, random)) <= info.ulps);
    }
  }
}

TEMPLATE_TEST_CASE("sine and cosine stay accurate beside their zeros", "", float, double) {
  std::vector<TestType> angles;
  for (int turns = 1; turns < 100'000; ++turns) {
    angles.push_back(static_cast<TestType>(turns * std::numbers::pi_v<long double> / 2));
  }
  for (const Function& function : {functions()[0], functions()[1]}) {
    CHECK(worst_ulps(function, angles, angles) <= opcode_info(function.opcode).ulps);
  }
}

TEST_CASE("an element's result does not depend on a neighbour that needs the library") {
  std::mt19937_64 random(7);
  const std::vector<float> plain = draw<float>({-9, 9}, random);
  std::vector<float> mixed = plain;
  for (std::size_t i = 0; i < mixed.size(); i += 3) {
    mixed[i] = 1e30F;
  }
  std::vector<float> expected = computed(Opcode::sin, plain, plain);
  for (std::size_t i = 0; i < mixed.size(); i += 3) {
    expected[i] = std::sin(mixed[i]);
  }
  CHECK(computed(Opcode::sin, mixed, mixed) == expected);
}
