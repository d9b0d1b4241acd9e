// Empty and rank-0 arrays, and numbers at the ends of their range. GRAFT_TEST_BACKEND names a
// backend to test in place of the usual ones.
#include <graft/capabilities.hpp>
#include <limits>

#include "sdk/graph/fixtures.hpp"

namespace graft::test {
namespace {

using A = const Array&;
using Int = std::int64_t;
template <class Argument>
using Table = std::vector<std::pair<std::string, std::function<Array(Argument)>>>;

constexpr Int kMin = std::numeric_limits<Int>::min();
constexpr Int kMax = std::numeric_limits<Int>::max();

// NOLINTNEXTLINE(bugprone-macro-parentheses): each entry is named by its own text.
#define ON_ARRAY(...) {#__VA_ARGS__, [](A x) -> Array { return __VA_ARGS__; }}
#define ON_NUMBER(...) {#__VA_ARGS__, [](Int n) -> Array { return __VA_ARGS__; }}

/// "subset" has only the six base capabilities, so it runs every lowering.
std::vector<std::string> backends() {
  const char* asked = std::getenv("GRAFT_TEST_BACKEND");  // NOLINT(concurrency-mt-unsafe)
  if (asked != nullptr) return {asked};
  return {"native", "reference", "subset"};
}

/// Evaluated, so that the compiler cannot treat it as a literal.
Array data(const Shape& shape, double value = 0.25) {
  return Array::from<double>(shape, Doubles(element_count(shape), value));
}

Array counting(const Shape& shape) {
  return reshape(arange(element_count(shape), DType::f64), shape) / 8;
}

Array whole(A x) { return cast(x, DType::i64); }

// clang-format off
/// These take any shape, and keep it.
Table<A> elementwise() {
  return {ON_ARRAY(-x + x * x - x / 3), ON_ARRAY(minimum(x, 0.5) + maximum(x, 0) + clip(x, 0, 1)),
          ON_ARRAY(fmod(x, 0.2) + remainder(x, 0.2)), ON_ARRAY(abs(x) * sign(x) + square(x)),
          ON_ARRAY(floor(x) + ceil(x) + trunc(x) + round(x)), ON_ARRAY(sqrt(x) + pow(x, x)),
          ON_ARRAY(exp(x) + expm1(x) + erf(x)), ON_ARRAY(log(x) + log1p(x) + log2(x) + log10(x)),
          ON_ARRAY(sin(x) + cos(x) + tan(x)), ON_ARRAY(asin(x) - acos(x) + atan(x) + atan2(x, 2)),
          ON_ARRAY(sinh(x) + cosh(x) + asinh(x) + acosh(x + 1) + atanh(x)),
          ON_ARRAY(sigmoid(x)), ON_ARRAY(tanh(x)), ON_ARRAY(relu(x)),
          ON_ARRAY(where(isnan(x) | isinf(x) | ~isfinite(x) | (x >= 1), 0, x)),
          ON_ARRAY(x * cast((whole(x * 8) << 1) ^ 1, DType::f64)),
          ON_ARRAY(cast(cast(x, DType::f16), DType::f64) * stop_gradient(x)),
          ON_ARRAY(transpose(transpose(x))), ON_ARRAY(reshape(reshape(x, {x.size()}), x.shape())),
          ON_ARRAY(squeeze(expand_dims(x, 0), 0)), ON_ARRAY(sum(stack({x, x}), 0)),
          ON_ARRAY(dot(x, data({})))};
}

/// These reduce any shape, and this is what they give for no elements.
std::vector<std::pair<Table<A>::value_type, double>> reductions() {
  return {{ON_ARRAY(sum(x)), 0}, {ON_ARRAY(prod(x)), 1}, {ON_ARRAY(mean(x)), NAN},
          {ON_ARRAY(var(x)), NAN}, {ON_ARRAY(logsumexp(x)), -INFINITY}, {ON_ARRAY(norm(x)), 0},
          {ON_ARRAY(norm_1(x)), 0}, {ON_ARRAY(cast(all(x), DType::f64)), 1},
          {ON_ARRAY(cast(any(x), DType::f64)), 0}, {ON_ARRAY(sum(outer(x, x))), 0}};
}

/// These need a last axis, and keep the shape.
Table<A> along_an_axis() {
  return {ON_ARRAY(softmax(x)), ON_ARRAY(log_softmax(x)), ON_ARRAY(cumsum(x)), ON_ARRAY(cumprod(x)),
          ON_ARRAY(flip(x, -1)), ON_ARRAY(swapaxes(swapaxes(x, 0, -1), 0, -1)),
          ON_ARRAY(split(concatenate({x, x}, -1), 2, -1)[1]),
          ON_ARRAY(take(x, arange(x.extent(-1)), -1)), ON_ARRAY(take_along_axis(x, whole(x), -1)),
          ON_ARRAY(scatter_add(x, arange(x.extent(-1)), x, -1)),
          ON_ARRAY(x - var(x, -1, true) * logsumexp(x, -1, true) * norm(x, -1, true)),
          ON_ARRAY(matmul(x, data({x.extent(-1), x.extent(-1)})))};
}

Array image() { return counting({1, 2, 3, 3}); }
Array filters() { return counting({2, 2, 2, 2}); }
Array row() { return counting({3}); }

/// Every place where a user gives a size, a count, a position or an axis.
Table<Int> numeric_arguments() {
  return {ON_NUMBER(zeros({n, 3})), ON_NUMBER(zeros({n, n, 0})), ON_NUMBER(arange(n)),
          ON_NUMBER(reshape(row(), {n, 3})), ON_NUMBER(reshape(row(), {n, n, -1})),
          ON_NUMBER(broadcast_to(row(), {n, 3})), ON_NUMBER(transpose(image(), {0, 1, 2, n})),
          ON_NUMBER(expand_dims(row(), n)), ON_NUMBER(squeeze(image(), n)),
          ON_NUMBER(slice(row(), 0, {n})), ON_NUMBER(slice(row(), 0, {0, n})),
          ON_NUMBER(slice(row(), 0, {.step = n})), ON_NUMBER(slice(image(), 1, {n, ~n, n})),
          ON_NUMBER(split(row(), n)[0]), ON_NUMBER(split_at(row(), {n})[1]),
          ON_NUMBER(pad(row(), {n}, {0})), ON_NUMBER(pad(row(), {n}, {n})),
          ON_NUMBER(concatenate({row(), row()}, n)), ON_NUMBER(stack({row(), row()}, n)),
          ON_NUMBER(sum(image(), n)), ON_NUMBER(argmax(image(), n)), ON_NUMBER(cumsum(image(), n)),
          ON_NUMBER(softmax(image(), n)), ON_NUMBER(var(row(), {}, false, n)),
          ON_NUMBER(take(image(), arange(2), n)), ON_NUMBER(one_hot(arange(2), n)),
          ON_NUMBER(random::uniform(random::key(1), {n, 2})),
          ON_NUMBER(convolution(image(), filters(), {.stride = n})),
          ON_NUMBER(convolution(image(), filters(), {.stride = n, .padding = n})),
          ON_NUMBER(convolution(image(), filters(), {.padding = n, .padding_after = 0, .dilation = n})),
          ON_NUMBER(convolution(image(), filters(), {.groups = n})),
          ON_NUMBER(transposed_convolution(image(), filters(), {.stride = n})),
          ON_NUMBER(transposed_convolution(image(), filters(), {.stride = n, .padding = n})),
          ON_NUMBER(transposed_convolution(image(), filters(), {.padding = n})),
          ON_NUMBER(transposed_convolution(image(), filters(), {.dilation = n})),
          ON_NUMBER(transposed_convolution(image(), filters(), {.stride = 2}, n)),
          ON_NUMBER(max_pool(image(), n)), ON_NUMBER(max_pool(image(), 2, {.stride = n})),
          ON_NUMBER(max_pool(image(), 2, {.stride = 1, .padding = n, .padding_after = 0, .dilation = n})),
          ON_NUMBER(average_pool(image(), 2, {.stride = n, .padding = n})),
          ON_NUMBER(lrn(image(), {.size = n}))};
}
// clang-format on

Array gradient_of(const std::function<Array(A)>& operation, A x) {
  return grad([&](A at) { return sum(operation(at)); })(x);
}

/// The result keeps an empty input's shape, and so does its gradient.
void check_stays_empty(const Runtime& runtime, const std::function<Array(A)>& operation) {
  for (const Shape& shape : {Shape{0}, Shape{0, 3}, Shape{3, 0}, Shape{2, 0, 3}}) {
    CAPTURE(to_string(shape));
    CHECK(evaluate(runtime, operation(data(shape))).shape() == shape);
    CHECK(evaluate(runtime, gradient_of(operation, data(shape))).shape() == shape);
  }
}

/// A rank-0 input gives what one element does on the reference, and so does its gradient.
void check_rank_0(const Runtime& runtime, const std::function<Array(A)>& operation) {
  static const Runtime oracle = runtime_on({"reference"});
  CHECK(operation(data({})).rank() == 0);
  CHECK(distance(values_of(runtime, operation(data({}))), values_of(oracle, operation(data({1})))) <
        1e-14);
  CHECK(distance(values_of(runtime, gradient_of(operation, data({}))),
                 values_of(oracle, gradient_of(operation, data({1})))) < 1e-14);
}

/// Infinities and NaN must match too.
bool same_values(const Doubles& actual, const Doubles& expected) {
  return std::ranges::equal(actual, expected, [](double a, double b) {
    return a == b || std::abs(a - b) < 1e-9 * (1 + std::abs(b)) || (std::isnan(a) && std::isnan(b));
  });
}

}  // namespace

TEST_CASE("empty and rank-0 arrays go through every operation and its gradient") {
  const std::string backend = GENERATE(from_range(backends()));
  const Runtime runtime = runtime_on({backend});
  for (const auto& entry : elementwise()) {
    CAPTURE(backend, entry.first);
    check_stays_empty(runtime, entry.second);
    check_rank_0(runtime, entry.second);
  }
  for (const auto& entry : along_an_axis()) {
    CAPTURE(backend, entry.first);
    check_stays_empty(runtime, entry.second);
    CHECK_THROWS_AS(entry.second(data({})), ShapeError);
  }
  for (const auto& reduction : reductions()) {
    const auto& entry = reduction.first;
    CAPTURE(backend, entry.first);
    check_rank_0(runtime, entry.second);
    CHECK(same_values(values_of(runtime, entry.second(data({3, 0}))), {reduction.second}));
    CHECK(evaluate(runtime, gradient_of(entry.second, data({3, 0}))).shape() == Shape{3, 0});
  }
}

TEST_CASE("an extreme of nothing is refused, and one for each of no rows is empty") {
  const Runtime runtime = runtime_on({GENERATE(from_range(backends()))});
  for (const auto& entry :
       Table<A>{ON_ARRAY(min(x, -1)), ON_ARRAY(max(x, -1)), ON_ARRAY(argmin(x, -1)),
                ON_ARRAY(argmax(x, -1)), ON_ARRAY(norm_inf(x, -1))}) {
    CAPTURE(entry.first);
    CHECK_THROWS_AS(entry.second(data({3, 0})), ShapeError);
    CHECK(evaluate(runtime, entry.second(data({0, 3}))).shape() == Shape{0});
  }
  CHECK(values_of(runtime, min(data({})) + max(data({})) + norm_inf(data({}))) == Doubles{0.75});
}

TEST_CASE("what is made from nothing is zero, or the padding") {
  const Runtime runtime = runtime_on({GENERATE(from_range(backends()))});
  const Array none = data({0});
  CHECK(values_of(runtime, relu(matmul(data({2, 0}), data({0, 1})) + 1)) == Doubles{1, 1});
  CHECK(values_of(runtime, matmul(data({2, 0}), none) + dot(none, none)) == Doubles{0, 0});
  CHECK(values_of(runtime, take(none, arange(2))) == Doubles{0, 0});
  CHECK(values_of(runtime, scatter_add(data({1}), whole(none), none)) == Doubles{0.25});
  CHECK(values_of(runtime, pad(none, {1}, {1}, 7)) == Doubles{7, 7});
  CHECK(values_of(runtime, concatenate({none, data({1}), none})) == Doubles{0.25});
  CHECK(values_of(runtime, one_hot(whole(data({}, 1)), 2)) == Doubles{0, 1});
  CHECK(values_of(runtime, one_hot(arange(2), 0)).empty());
  CHECK(values_of(runtime, random::normal(random::key(1), {0})).empty());
  CHECK(values_of(runtime, random::normal(random::key(1), {})).size() == 1);
  CHECK(values_of(runtime, convolution(data({1, 0, 2}), data({1, 0, 2})) + 1) == Doubles{1});
  CHECK(values_of(runtime, convolution(data({1, 1, 0}), data({1, 1, 2}), {.padding = 1})) ==
        Doubles{0});
  CHECK(values_of(runtime, max_pool(data({1, 1, 0}), 2, {.padding = 1})) == Doubles{-INFINITY});
  CHECK(values_of(runtime, average_pool(data({1, 1, 0}), 2, {.padding = 1})) == Doubles{0});
}

TEST_CASE("an empty batch goes through a CNN, and its weights' gradient is zero") {
  const Runtime runtime = runtime_on({GENERATE(from_range(backends()))});
  const auto loss = [](const std::pair<Array, Array>& arguments) {
    const auto& [x, w] = arguments;
    const Array y = transposed_convolution(lrn(convolution(x, w)), w);
    return sum(max_pool(y, 2)) + sum(average_pool(y, 2));
  };
  const auto [dx, dw] = evaluate(runtime, grad(loss)(std::pair(data({0, 2, 4, 4}), filters())));
  CHECK(dx.shape() == Shape{0, 2, 4, 4});
  CHECK(dw.to_vector<double>() == Doubles(16, 0));
}

TEST_CASE("a number at the end of its range is refused, or gives the reference's result") {
  const std::string backend = GENERATE(from_range(backends()));
  const Runtime runtime = runtime_on({backend});
  const Runtime oracle = runtime_on({"reference"});
  const std::array numbers{
      kMin,         kMin + 1,     -(Int{1} << 32),    Int{-5},      Int{-1},      Int{0}, Int{1},
      Int{1} << 30, Int{1} << 31, (Int{1} << 32) + 1, Int{1} << 56, Int{1} << 62, kMax};
  for (const auto& entry : numeric_arguments()) {
    for (const Int n : numbers) {
      CAPTURE(backend, entry.first, n);
      Array result;
      try {
        result = entry.second(n);
      } catch (const ShapeError&) {
        continue;
      }
      if (result.size() > 1000) continue;
      CHECK(same_values(values_of(runtime, result), values_of(oracle, result)));
    }
  }
}

TEST_CASE("a result that no memory can hold is an error that the runtime survives") {
  const Runtime runtime = runtime_on({GENERATE(from_range(backends()))});
  CHECK_THROWS_WITH(zeros({Int{1} << 32, Int{1} << 32}), ContainsSubstring("too many elements"));
  CHECK_THROWS_AS(Tensor(DType::f64, {kMax, 2}), ShapeError);
  CHECK_THROWS_AS(evaluate(runtime, broadcast_to(data({}), {Int{1} << 55}) + 1), Error);
  CHECK(values_of(runtime, data({}) + 1) == Doubles{1.25});
}

TEST_CASE("an index or label that is out of range reads zero and adds nothing") {
  const Runtime runtime = runtime_on({GENERATE(from_range(backends()))});
  const Array indices = GENERATE(
      Array::from<Int>({4}, {kMin, kMax, (Int{1} << 32) + 1, 1}),
      Array::from<Int>({4}, {-4, 3, -(Int{1} << 32), 1}),
      Array::from<std::int32_t>({4}, {INT32_MIN, INT32_MAX, 1 << 30, 1}),
      Array::from<std::uint64_t>({4}, {UINT64_MAX, UINT64_MAX - 1, std::uint64_t{1} << 63, 1}),
      Array::from<std::uint8_t>({4}, {255, 254, 3, 1}));
  const Array table = Array::from<double>({3}, {10, 20, 30});
  CHECK(values_of(runtime, take(table, indices)) == Doubles{0, 0, 0, 20});
  CHECK(values_of(runtime, scatter_add(table, indices, data({4}, 1))) == Doubles{10, 21, 30});
  CHECK(values_of(runtime, gradient_of([&](A x) { return take(x, indices); }, table)) ==
        Doubles{0, 1, 0});
  CHECK(values_of(runtime, sum(one_hot(indices, 3), 0)) == Doubles{0, 1, 0});
}

TEMPLATE_TEST_CASE("integer division by zero gives zero, and its one overflow wraps", "",
                   std::int8_t, std::int32_t, std::int64_t) {
  const Runtime runtime = runtime_on({GENERATE(from_range(backends()))});
  using Values = std::vector<TestType>;
  constexpr TestType kLowest = std::numeric_limits<TestType>::min();
  const Array a = Array::from<TestType>({3}, {7, kLowest, kLowest});
  const Array b = Array::from<TestType>({3}, {0, 0, -1});
  const auto result = [&](A x) { return evaluate(runtime, x).template to_vector<TestType>(); };
  CHECK(result(a / b) == Values{0, 0, kLowest});
  CHECK(result(a / 0) == Values{0, 0, 0});
  CHECK(result(a / -1) == Values{-7, kLowest, kLowest});
  CHECK(result(fmod(a, b)) == Values{7, kLowest, 0});
}

TEST_CASE(
    "an input that overlaps an output is read as it was, and overlapping outputs are refused") {
  const Runtime runtime = runtime_on({GENERATE(from_range(backends()))});
  const auto gemm = runtime.require<Gemm>();
  const auto fresh = [] { return Tensor::from<float>({3, 2}, {1, 2, 3, 4, 5, 6}); };
  const Tensor shifted = fresh();
  const Tensor top = shifted.slice(0, {0, 2});
  gemm(top, top, shifted.slice(0, {1, 3}));
  CHECK(shifted.to_vector<float>() == std::vector<float>{1, 2, 7, 10, 15, 22});

  const Tensor square = fresh().slice(0, {0, 2});
  gemm(square, square.transpose({1, 0}), square);
  CHECK(square.to_vector<float>() == std::vector<float>{5, 11, 11, 25});

  CHECK_THROWS_AS(gemm(top, top, fresh().slice(0, {0, 1}).broadcast_to({2, 2})), ShapeError);
  const Tensor both = Tensor::zeros(DType::f32, {3});
  if (const auto swap = runtime.find<Swap>()) {
    CHECK_THROWS_AS((*swap)(both.slice(0, {0, 2}), both.slice(0, {1, 3})), ShapeError);
  }
}

}  // namespace graft::test
