#include <cmath>
#include <graft/capabilities.hpp>
#include <random>

#include "targets.hpp"

namespace graft::test {
namespace {

long double exact(Opcode opcode, long double x) {
  if (opcode == Opcode::exp) return std::exp(x);
  if (opcode == Opcode::log) return std::log(x);
  return opcode == Opcode::tanh ? std::tanh(x) : 1 / (1 + std::exp(-x));
}

/// Numbers of every magnitude, and many more where the functions are neither flat nor saturated.
template <class T>
std::vector<T> sweep() {
  using Limits = std::numeric_limits<T>;
  std::seed_seq seed{1};
  std::mt19937_64 random(seed);
  std::uniform_real_distribution<T> unit(-1, 1);
  std::uniform_int_distribution<int> exponent(Limits::min_exponent - Limits::digits,
                                              Limits::max_exponent);
  const T overflow = std::log(Limits::max());
  std::vector<T> numbers;
  for (int i = 0; i < 40'000; ++i) {
    numbers.insert(numbers.end(), {std::ldexp(unit(random), exponent(random)),
                                   overflow * unit(random), 20 * unit(random), 2 * unit(random),
                                   1 + std::ldexp(unit(random), -i % Limits::digits)});
  }
  return numbers;
}

/// The largest error in ulp, over the results that are normal numbers.
template <class T>
long double worst_error(Opcode opcode, const std::vector<T>& x, std::span<const T> y) {
  long double worst = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const long double expected = exact(opcode, x[i]);
    if (!std::isnormal(static_cast<T>(expected))) continue;
    const int last_bit = std::ilogb(expected) + 1 - std::numeric_limits<T>::digits;
    const long double error = std::ldexp(std::abs(y[i] - expected), -last_bit);
    if (std::isnan(error)) return error;
    worst = std::max(worst, error);
  }
  return worst;
}

Tensor ones(const Shape& shape) { return Tensor::from<float>({}, {1}).broadcast_to(shape); }

}  // namespace

TEMPLATE_TEST_CASE("the elementary functions are within 4 ulp", "[.][each_target]", float, double) {
  const std::optional<Config> config = config_under_test();
  if (!config) return;
  const Handle<Map> map = Runtime(*config).require<Map>();
  const std::vector<TestType> numbers = sweep<TestType>();
  const Tensor x = Tensor::from<TestType>({std::ssize(numbers)}, numbers);
  const Tensor y = Tensor::like(x);
  for (const Opcode opcode : {Opcode::exp, Opcode::log, Opcode::tanh, Opcode::sigmoid}) {
    MapBuilder builder;
    builder.output(MapValue::apply(opcode, {builder.input(x.dtype())}));
    map(builder.program(), x, y);
    INFO(opcode_info(opcode).name);
    CHECK(worst_error(opcode, numbers, y.read<TestType>()) <= 4);
  }
}

TEST_CASE("a sum of 1e8 ones is 1e8", "[.][each_target]") {
  const std::optional<Config> config = config_under_test();
  if (!config) return;
  const Handle<Reduce> reduce = Runtime(*config).require<Reduce>();
  const auto params = Reduce::over(Reduction::sum, {0}, identity_program(DType::f32));
  for (const std::int64_t columns : {1, 2}) {
    const Tensor y(DType::f32, {1, columns});
    reduce(params, ones({100'000'000, columns}), y);
    CHECK(y.to_vector<float>() == std::vector<float>(columns, 1e8F));
  }
}

TEST_CASE("a reduction covers more than 2^32 elements") {
  constexpr std::int64_t kRows = 1 << 16;
  constexpr std::int64_t kColumns = kRows + 1;
  const Tensor y(DType::f64, {1, 1});
  const auto params = Reduce::over(Reduction::sum, {0, 1}, identity_program(DType::f64));
  const Tensor x = Tensor::from<double>({}, {1}).broadcast_to({kRows, kColumns});
  Runtime(Config{}).require<Reduce>()(params, x, y);
  CHECK(y.read<double>()[0] == static_cast<double>(kRows * kColumns));
}

TEST_CASE("padding is zeros, which an infinite weight turns into NaN") {
  const float infinity = std::numeric_limits<float>::infinity();
  const Runtime runtime(Config{});
  const Convolution::Params params{.window = {.pad_before = {1}}};
  const Tensor w = Tensor::from<float>({1, 1, 2}, {infinity, 1});
  const Tensor result(DType::f32, {1, 1, 2});
  runtime.require<Convolution>()(params, ones({1, 1, 2}), w, result);
  CHECK(std::isnan(result.read<float>()[0]));
  CHECK(result.read<float>()[1] == infinity);

  // The last element of x meets only the finite weight.
  runtime.require<ConvolutionDataGradient>()(params, ones({1, 1, 2}), w, result);
  CHECK(result.to_vector<float>() == std::vector{infinity, 1.0F});
}

}  // namespace graft::test
