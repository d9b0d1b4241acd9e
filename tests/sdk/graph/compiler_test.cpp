#include <atomic>
#include <thread>

#include "core/async_runtime.hpp"
#include "sdk/graph/fixtures.hpp"

using namespace graft;
using namespace graft::test;
using Names = std::vector<std::string>;
using Floats = std::vector<float>;

namespace {
std::atomic<std::size_t> allocations = 0;
}

// Visible, so that they count the libraries' allocations too. Every tensor starts with one.
GRAFT_API void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  ++allocations;
  return std::malloc(bytes);
}
GRAFT_API void* operator new(std::size_t bytes) {
  if (void* memory = operator new(bytes, std::nothrow)) return memory;
  throw std::bad_alloc();
}
GRAFT_API void operator delete(void* memory) noexcept { std::free(memory); }
GRAFT_API void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }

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
  const auto branches =
      compile(runtime, [](const Array& x) { return sum(x).item<float>() > 0 ? x : -x; });
  CHECK_THROWS_WITH(branches(ones({2})),
                    ContainsSubstring("cond()") && !ContainsSubstring("evaluate"));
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
  CHECK(steps([](A x, A y) { return std::tuple(x * y + 1, exp(x * y), sin(x * y)); }) ==
        Names{"map@reference"});
  CHECK(steps([](A x, A y) { return std::pair(cumsum(x * y), exp(x * y)); }) ==
        Names{"map@reference", "scan@reference", "map@reference"});
  CHECK(steps([](A x, A y) { return sum(square(x - y)); }) == Names{"reduce@reference"});
  CHECK(steps([](A x, A /*y*/) { return sigmoid(x); }) == Names{"sigmoid@reference"});
}

TEST_CASE("cheap work on one array is done again by each reader, and not stored") {
  const Runtime runtime = runtime_on({"reference"});
  const Array rows = Array::from<float>({2, 2}, {1, 3, 4, 10});
  const Array centres = Array::from<float>({2, 1}, {2, 7});
  const auto scaled = compile(runtime, [](const Array& x, const Array& centre) {
    return (x - centre) / max(abs(x - centre), 1, true);
  });
  CHECK(steps_of(scaled.program(rows, centres)) == Names{"reduce@reference", "map@reference"});
  CHECK(scaled(rows, centres).to_vector<float>() == Floats{-1, 1, -1, 1});
  // Two whole arrays take longer to read again than their difference does.
  CHECK(scaled.program(rows, rows).steps().size() == 3);
}

TEST_CASE("a product has one value for all its readers") {
  const Array lowest = compile(runtime_on({"native"}), [](const Array& x) {
    const Array y = x * 0.3;
    return min(y + -min(y, 1, true), 1);
  })(reshape(arange(64 * 256, DType::f32), {64, 256}) + 1);
  CHECK(lowest.to_vector<float>() == Floats(64, 0));
}

TEST_CASE("a Map runs with the one that it reads, if it waits for nothing else") {
  const auto function = compile(runtime_on({"reference"}), [](const Array& x, const Array& y) {
    const Array shared = x / y;
    return std::pair(cumsum(shared + x), shared * x);
  });
  const Array x = Array::from<float>({2}, {2, 6});
  const Array y = Array::from<float>({2}, {1, 2});
  CHECK(steps_of(function.program(x, y)) == Names{"map@reference", "scan@reference"});
  CHECK(function(x, y).first.to_vector<float>() == Floats{4, 13});
  CHECK(function(x, y).second.to_vector<float>() == Floats{4, 18});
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

TEST_CASE("a product takes the elementwise work after it, unless something else reads it") {
  const Runtime runtime = runtime_on({"reference"});
  const auto steps = [&](auto function) {
    return steps_of(compile(runtime, function).program(ones({2, 2, 2})));
  };
  using A = const Array&;
  CHECK(steps([](A x) { return relu(matmul(x, x) + x); }) == Names{"fused_gemm@reference"});
  CHECK(steps([](A x) { return sigmoid(convolution(x, x)); }) ==
        Names{"fused_convolution@reference"});
  CHECK(steps([](A x) { return std::pair(matmul(x, x), relu(matmul(x, x))); }) ==
        Names{"gemm@reference", "relu@reference"});
}

TEST_CASE("two products that meet in a sum each take their own bias") {
  const auto block = [](const Array& x, const Array& w) {
    return relu((matmul(x, w) + x) + (matmul(w, x) + w));
  };
  const auto compiled = compile(runtime_on({"reference"}), block);
  const Array x = Array::from<float>({2, 2}, {1, 2, 3, -4});
  CHECK(steps_of(compiled.program(x, ones({2, 2}))) == Names(2, "fused_gemm@reference"));
  CHECK(compiled(x, ones({2, 2})).to_vector<float>() == Floats{9, 4, 7, 0});
}

TEST_CASE("constants fold, and equal work is shared") {
  const Array table = Array::from<float>({2}, {0, 1});
  const auto function = compile(runtime_on({"reference"}), [&](const Array& x) {
    return exp(x) * cumsum(table + 1) + exp(x);
  });
  CHECK(function.program(zeros({2})).steps().size() == 1);
  CHECK(function.program(zeros({2})).steps()[0].operations == Names{"exp", "multiply", "add"});
  CHECK(function(zeros({2})).to_vector<float>() == Floats{2, 4});
}

TEST_CASE("simplification keeps NaN, infinity and the sign of zero") {
  const Runtime runtime = runtime_on({"reference"});
  const Array x = Array::from<float>({3}, {NAN, INFINITY, -0.0F});
  const auto needless = compile(runtime, [](const Array& a) {
    return where(ones({}, DType::boolean), -(-(a * 1 - 0)), exp(a)) / 4;
  });
  CHECK(needless.program(x).steps()[0].operations == Names{"multiply"});
  CHECK(std::signbit(needless(x).to_vector<float>()[2]));
  CHECK(values_of(runtime, isnan(x * 0)) == Doubles{1, 1, 0});
  CHECK(values_of(runtime, isnan(x - x)) == Doubles{1, 1, 0});
  CHECK_FALSE(std::signbit(values_of(runtime, x + 0)[2]));

  const auto narrowed = compile(runtime, [](const Array& a) {
    return cast(cast(cast(a, DType::f16), DType::f32), DType::f16);
  });
  CHECK(narrowed.program(x).steps()[0].operations == Names{"cast"});
  const Array third = Array::from<float>({1}, {1.0F / 3});
  CHECK(values_of(runtime, cast(cast(third, DType::f16), DType::f32)) == Doubles{1365.0 / 4096});
}

TEST_CASE("uncompiled graphs of one form share a program, but not their data") {
  const Events events;
  const Runtime runtime(events.config({"async"}));
  CHECK(evaluate(runtime, sigmoid(Array::from<float>({1}, {0}))).item<float>() == 0.5);
  CHECK(evaluate(runtime, sigmoid(Array::from<float>({1}, {INFINITY}))).item<float>() == 1);
  CHECK(events["prepare"] == 1);
}

TEST_CASE("a program that is given its results allocates nothing") {
  const Array x = evaluate(runtime_on({"native"}), ones({2, 2, 40, 40}));
  const Program program =
      compile(runtime_on({"native"}), grad([](const Array& a) {
                const auto step = [&](const Array& carry, const Array& /*step*/) {
                  return cond(sum(carry) > 0, square, relu, graft::tanh(matmul(carry, a)));
                };
                const Array looped =
                    fold(std::plus(), zeros({}), reshape(fold(step, a, arange(3)), {-1}));
                return sum(softmax(max_pool(convolution(a, slice(a, 2, {0, 3})), 1) * 2) * looped);
              }))
          .program(x);
  const Tensor result = Tensor::like(x.tensor());
  const std::array arguments{&x.tensor()};
  const std::array results{&result};
  const std::size_t at_start = allocations;
  program.run(arguments, results);
  const std::size_t after_first = allocations;
  program.run(arguments, results);
  const std::size_t after_second = allocations;
  CHECK(after_first > at_start);
  CHECK(after_second == after_first);
  CHECK(result.to_vector<float>() == program.run(arguments)[0].to_vector<float>());
  CHECK_THROWS_WITH(program.run(results, results), ContainsSubstring("overlaps"));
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

TEST_CASE("a chain of a million nodes is built, run and freed without recursion") {
  constexpr int kLength = 1'000'000;
  Array x = zeros({});
  const Array one = Array::from<float>({}, {1});
  for (int i = 0; i < kLength; ++i) {
    x = x + one;
  }
  CHECK(values_of(runtime_on({"reference"}), x) == Doubles{kLength});
}

TEST_CASE("a long graph gives the same results compiled whole and evaluated in pieces") {
  const auto chain = [](const Array& x) {
    Array total = zeros({2}, DType::f64);
    std::vector<Array> results;
    for (std::int64_t i = 0; i < x.extent(0); ++i) {
      const Array row = member_of(x, i);
      total = flip(total, 0) * 0.5 + sin(row) * sum(total * 0 + 1);
      if (i % 700 == 0) results.insert(results.end(), {row, total, flip(total, 0), ones({})});
    }
    results.push_back(total);
    return results;
  };
  const auto all = [&](const Array& x) {
    std::vector<Array> results = chain(x);
    results.push_back(grad([&](const Array& y) { return sum(chain(y)[5] * chain(y).back()); })(x));
    return results;
  };
  std::mt19937 random(1);
  const Array x = random_array({750, 2}, random);
  const Runtime runtime = runtime_on({"native"});
  const std::vector<Array> whole = compile(runtime, all)(x);
  const std::vector<Array> pieces = evaluate(runtime, all(x));
  for (std::size_t i = 0; i < whole.size(); ++i) {
    CHECK(pieces[i].tensor().layout().contiguous());
    CHECK(distance(values_of(runtime, pieces[i]), values_of(runtime, whole[i])) < 1e-13);
  }
}

TEST_CASE("large temporaries of different sizes share memory only if that saves much") {
  // Each sum is as long as its input, and the third could lie where the first did.
  const auto arena_for = [](std::int64_t length) {
    const auto halving = compile(runtime_on({"native"}), [](const Array& x) {
      const auto halved = [](const Array& y) { return cumsum(slice(y, 0, {0, y.size() / 2}), 0); };
      return halved(halved(halved(cumsum(x, 0))));
    });
    return halving.program(ones({length})).arena_bytes() / sizeof(float);
  };
  CHECK(arena_for(4 << 16) == (4 + 2 + 1) << 16);
  CHECK(arena_for(4 << 21) == (4 + 2) << 21);
}
