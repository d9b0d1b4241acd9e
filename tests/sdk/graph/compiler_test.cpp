#include <atomic>
#include <thread>

#include "core/async_runtime.hpp"
#include "sdk/graph/fixtures.hpp"

using namespace graft;
using namespace graft::test;
using Names = std::vector<std::string>;
using Floats = std::vector<float>;

TEST_CASE("a function is traced once for each shape, stride and plain value") {
  int traces = 0;
  const auto scaled = compile(runtime_on({"reference"}), [&](const Array& x, int factor) {
    ++traces;
    return x * factor;
  });
  const Tensor square = Tensor::from<float>({2, 2}, {1, 2, 3, 4}).freeze();
  CHECK(scaled(Array(square), 2).to_vector<float>() == Floats{2, 4, 6, 8});
  CHECK(scaled(ones({2, 2}), 2).to_vector<float>() == Floats{2, 2, 2, 2});
  CHECK(traces == 1);
  CHECK(scaled(Array(square), 3).to_vector<float>() == Floats{3, 6, 9, 12});
  CHECK(scaled(Array(square.transpose({1, 0})), 3).to_vector<float>() == Floats{3, 9, 6, 12});
  CHECK(scaled(Array(square.slice(0, {1, 2})), 3).to_vector<float>() == Floats{9, 12});
  CHECK(traces == 4);
  for (int factor = 4; factor < 44; ++factor) {
    scaled(Array(square), factor);
  }
  scaled(Array(square), 2);
  CHECK(traces == 45);
}

TEST_CASE("results are the caller's own, and later calls leave them alone") {
  const auto function = compile(runtime_on({"reference"}), [](const Array& x) {
    const Array y = x + 1;
    return std::tuple(x, y, y, reshape(y, {1, 2}));
  });
  const auto [x, y, again, reshaped] = function(Array::from<float>({2}, {1, 2}));
  function(zeros({2}));
  CHECK(x.to_vector<float>() == Floats{1, 2});
  CHECK(y.to_vector<float>() == Floats{2, 3});
  CHECK(again.to_vector<float>() == Floats{2, 3});
  CHECK(reshaped.to_vector<float>() == Floats{2, 3});
}

TEST_CASE("a traced argument cannot be read") {
  const Runtime runtime = runtime_on({"reference"});
  const auto peeks = compile(runtime, [&](const Array& x) { return evaluate(runtime, x); });
  CHECK_THROWS_WITH(peeks(ones({})), ContainsSubstring("has no value yet"));
}

TEST_CASE("elementwise work fuses into one kernel, and into the reduction that reads it") {
  const Runtime runtime = runtime_on({"reference"});
  const auto steps = [&](auto function) {
    return steps_of(compile(runtime, function).program(ones({4}), ones({4})));
  };
  using A = const Array&;
  CHECK(steps([](A x, A y) { return graft::tanh(x * y + 1) * sigmoid(x - y) + relu(x); }) ==
        Names{"map@reference"});
  CHECK(steps([](A x, A y) { return std::pair(x * y, exp(x * y)); }) == Names{"map@reference"});
  CHECK(steps([](A x, A y) { return sum(square(x - y)); }) == Names{"reduce@reference"});
  CHECK(steps([](A x, A /*y*/) { return sigmoid(x); }) == Names{"sigmoid@reference"});
}

TEST_CASE("temporaries share memory") {
  const auto chain = compile(runtime_on({"reference"}), [](Array x) {
    for (int i = 0; i < 10; ++i) {
      x = softmax(matmul(x, x) + 1);
    }
    return x;
  });
  CHECK(chain.program(ones({16, 16})).arena_bytes() == 2 * sizeof(float) * 16 * 16);
}

TEST_CASE("each operation goes to the first backend that can run it") {
  const Events events;
  const Runtime mixed(events.config({"async", "reference"}));
  const auto layer = [](const Array& x, const Array& w) {
    return relu(sigmoid(matmul(x, transpose(w))));
  };
  const auto compiled = compile(mixed, layer);
  const Array x = Array::from<float>({1, 2}, {1, -1});
  const Array w = Array::from<float>({2, 2}, {1, 1, 2, 2});
  // The device takes only contiguous matrices, so the transposed one is copied first.
  CHECK(steps_of(compiled.program(x, w)) ==
        Names{"map@reference", "gemm@async", "sigmoid@async", "relu@reference"});
  CHECK(compiled(x, w).to_vector<float>() == Floats{0.5, 0.5});
  CHECK(events["upload"] == 2);
  CHECK(events["download"] == 1);

  const Program wide = compiled.program(cast(x, DType::f64), cast(w, DType::f64));
  CHECK(steps_of(wide) == Names{"gemm@reference", "map@reference"});
  CHECK_THAT(to_string(wide), ContainsSubstring("async declined gemm: has only plain 2-D float32"));

  CHECK_THROWS_WITH(compile(runtime_on({"async"}), layer)(x, w),
                    ContainsSubstring("async: relu: does not have it"));
}

TEST_CASE("a lowered capability gives the same result from simpler ones") {
  const Runtime lowering({.backends = {"reference"}, .lower = {"softmax", "log_softmax"}});
  const auto function =
      grad([](const Array& x) { return sum(softmax(x, 0) * log_softmax(x * 1000)); });
  std::mt19937 random(1);
  const Array x = random_array({3, 4}, random);
  for (const std::string& step : steps_of(compile(lowering, function).program(x))) {
    CHECK((step == "map@reference" || step == "reduce@reference"));
  }
  CHECK(distance(values_of(lowering, function(x)),
                 values_of(runtime_on({"reference"}), function(x))) < 1e-12);

  const Runtime impossible({.backends = {"reference"}, .lower = {"gemm"}});
  CHECK_THROWS_WITH(evaluate(impossible, matmul(x, transpose(x))),
                    ContainsSubstring("gemm has no simpler form"));
}

TEST_CASE("one compiled function serves many threads") {
  const auto function = compile(runtime_on({"async", "reference"}),
                                [](const Array& x) { return sum(matmul(x + 1, x), 0) * 2; });
  std::atomic<int> right = 0;
  std::vector<std::jthread> threads;
  for (int thread = 1; thread <= 6; ++thread) {
    threads.emplace_back([&, value = static_cast<float>(thread)] {
      const Array x = Array::from<float>({2, 2}, {value, value, value, value});
      for (int turn = 0; turn < 50; ++turn) {
        right += function(x).to_vector<float>() == Floats(2, 8 * value * (value + 1)) ? 1 : 0;
      }
    });
  }
  threads.clear();
  CHECK(right == 300);
}

TEST_CASE("a long chain is built, run and freed without recursion") {
  constexpr int kLength = 100'000;
  Array x = zeros({});
  const Array one = Array::from<float>({}, {1});
  for (int i = 0; i < kLength; ++i) {
    x = x + one;
  }
  CHECK(values_of(runtime_on({"reference"}), x) == Doubles{kLength});
}
