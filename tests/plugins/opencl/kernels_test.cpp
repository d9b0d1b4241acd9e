// What the conformance suite's own cases do not reach on this backend.
#include <future>
#include <graft/check.hpp>
#include <graft/core.hpp>

#include "driver.hpp"
#include "plugins/kernel_source/training.hpp"

using namespace graft;
using namespace graft::test;

namespace {

using Floats = std::vector<float>;

void expect_conformance(const std::string& cases, std::function<void(check::Trials&)> more = {}) {
  const check::Summary summary = check::run(
      {.plugin = "opencl", .only = cases, .isolate = false, .more_trials = std::move(more)});
  for (const check::Outcome& outcome : summary.outcomes) {
    INFO(outcome.name << ": " << outcome.detail);
    CHECK(outcome.status == check::Status::passed);
  }
  CHECK(summary.passed());
}

/// Whole numbers from -3 to 3, whose products add up exactly in any order.
Tensor small_numbers(const Shape& shape, unsigned seed) {
  std::mt19937 random(seed);
  Tensor tensor(DType::f32, shape);
  std::ranges::generate(tensor.overwrite<float>(),
                        [&] { return static_cast<int>(random() % 7) - 3; });
  return tensor;
}

Tensor repeated(float value, const Shape& shape) {
  return Tensor::from<float>({}, {value}).broadcast_to(shape);
}

template <class C, class... Tensors>
float number_from(const Runtime& runtime, const Tensors&... inputs) {
  const Tensor result(DType::f32, {});
  runtime.require<C>()(inputs..., result);
  return result.read<float>()[0];
}

}  // namespace

TEST_CASE(
    "a CNN trains along native's loss curve, on opencl alone and with only its sigmoid there") {
  const Doubles expected = loss_curve(runtime_on({"native"}));
  REQUIRE(expected.back() < expected.front() / 2);
  CHECK(distance(loss_curve(runtime_on({"opencl"})), expected) < 1e-4);

  const Driver driver;
  const Runtime mixed({.backends = {"native"}, .routes = {{"sigmoid", {"opencl"}}}});
  CHECK(distance(loss_curve(mixed), expected) < 1e-4);
  CHECK(driver.finishes >= std::ssize(expected));
}

TEST_CASE("a device with small groups and loose division gives the same results") {
  Driver driver;
  driver.largest_group = 100;
  driver.hides_rounded_division = true;
  for (const char* cases : {"map/divide/float32", "map/sqrt/float32", "convolution/float32/groups",
                            "reduce/sum/float32/long_outer"}) {
    expect_conformance(cases);
  }
}

TEST_CASE("coordinates past 32 bits are exact") {
  constexpr std::int64_t kFar = std::int64_t{1} << 30;
  const auto add = [](check::Trials& trials) {
    // Its windows start at -2^30, 0 and 2^30, and each has taps 2^30 apart.
    const Window window{{kFar, 1}, {kFar, 1}, {kFar, 0}, {kFar, 0}};
    const Shape x{2, 3, 2, 9};
    const Shape w{8, 3, 2, 2};
    const Shape y = Convolution::output_shape({window}, x, w);
    trials.add<Convolution>({window}, {"far",
                                       {{DType::f32, x}, {DType::f32, w}, {DType::f32, y}},
                                       check::Accuracy::of_sum(12),
                                       check::kDense});
    const Shape pooled = MaxPool::output_shape({{2, 2}, window}, x);
    trials.add<MaxPoolGradient>(
        {{2, 2}, window},
        {"far",
         {{DType::f32, x}, {DType::f32, pooled, check::Values::whole(1, 9)}, {DType::f32, x}},
         {},
         check::kDense});
  };
  expect_conformance("convolution/far", add);
  expect_conformance("max_pool_gradient/far", add);
}

TEST_CASE(
    "a Map in packets of four agrees with the reference on broadcasts, halves and positions") {
  expect_conformance("map/packets", [](check::Trials& trials) {
    MapBuilder builder;
    const MapValue x = builder.cast(builder.input(DType::f16), DType::f32);
    builder.output(x + builder.input(DType::f32));
    const MapValue index = builder.index();
    builder.output(index + builder.coordinate(1));
    const Shape shape{33, 2048};
    trials.add<Map>(builder.program(), {"packets",
                                        {{DType::f16, shape},
                                         {DType::f32, shape, {}, Shape{33, 1}},
                                         {DType::f32, shape},
                                         {DType::i64, shape}},
                                        {},
                                        check::kDense | check::kViews});
  });
}

TEST_CASE("a Map in packets of eight halves reaches the elements after the last whole one") {
  expect_conformance("map/tail", [](check::Trials& trials) {
    MapBuilder builder;
    const MapValue x = builder.cast(builder.input(DType::f16), DType::f32);
    builder.output(builder.cast(x + builder.cast(builder.index(), DType::f32), DType::bf16));
    trials.add<Map>(builder.program(),
                    {"tail", {{DType::f16, {65543}}, {DType::bf16, {65543}}}, {}, check::kDense});
  });
}

TEST_CASE("a hundred million ones add up to a hundred million") {
  CHECK(number_from<Asum>(runtime_on({"opencl"}), repeated(1, {100'000'000})) == 1e8F);
}

TEST_CASE("a sum gives the same bits every time") {
  const Runtime runtime = runtime_on({"opencl"});
  std::mt19937 random(2);
  const Array values = cast(random_array({300'001}, random), DType::f32);
  const Tensor x = evaluate(runtime_on({"native"}), values).tensor();
  const float first = number_from<Nrm2>(runtime, x);
  for (int round = 0; round < 10; ++round) {
    CHECK(number_from<Nrm2>(runtime, x) == first);
  }
}

TEST_CASE("with a beta of zero, neither Gemv nor Gemm keeps a NaN from the result's memory") {
  const Runtime runtime = runtime_on({"opencl"});
  const Tensor a = Tensor::from<float>({2, 2}, {1, 2, 3, 4});
  const Tensor y = repeated(NAN, {2}).clone();
  const Tensor c = repeated(NAN, {2, 2}).clone();
  y.sync(runtime.backend("opencl"));
  c.sync(runtime.backend("opencl"));
  runtime.require<Gemv>()(a, Tensor::from<float>({2}, {1, 10}), y);
  runtime.require<Gemm>()(a, a, c);
  CHECK(y.to_vector<float>() == Floats{21, 43});
  CHECK(c.to_vector<float>() == Floats{7, 10, 15, 22});
}

TEST_CASE("a batch of large products at an offset is right, and allocates nothing as it runs") {
  const Driver driver;
  // Large enough for CLBlast's padded GEMM, and of a size that needs no padding but for the offset.
  const Shape shape{3, 1024, 1024};
  const auto last_two = [](const Tensor& tensor) { return tensor.slice(0, {1, 3}); };
  const Tensor a = last_two(small_numbers(shape, 1));
  const Tensor b = last_two(small_numbers(shape, 2)).transpose({0, 2, 1});
  const Tensor expected = Tensor::like(a);
  const Tensor c = last_two(repeated(NAN, shape).clone());
  runtime_on({"native"}).require<Gemm>()(a, b, expected);

  const Kernel kernel = runtime_on({"opencl"}).require<Gemm>().prepare(a, b, c);
  for (const Tensor& operand : {a, b, c}) {
    operand.sync(kernel.backend());
  }
  const int buffers = driver.buffers;
  const int compiles = driver.compiles;
  kernel(a, b, c);
  CHECK(driver.buffers == buffers);
  CHECK(driver.compiles == compiles);
  CHECK(std::ranges::equal(c.read<float>(), expected.read<float>()));
}

TEST_CASE("runtimes may start, make their first BLAS call and end, all at once") {
  const auto doubles = [] {
    bool right = true;
    for (int round = 0; round < 3; ++round) {
      const Tensor x = Tensor::from<float>({2}, {1, 2});
      runtime_on({"opencl"}).require<Scal>()({2}, x);
      right = right && x.to_vector<float>() == Floats{2, 4};
    }
    return right;
  };
  std::future<bool> second = std::async(std::launch::async, doubles);
  std::future<bool> third = std::async(std::launch::async, doubles);
  CHECK(doubles());
  CHECK(second.get());
  CHECK(third.get());
}

TEST_CASE("CLBlast lets go of a context when its runtime ends") {
  const Driver driver;
  {
    const Runtime runtime = runtime_on({"opencl"});
    runtime.require<Scal>()({2}, Tensor::from<float>({2}, {1, 2}));
  }
  // Had it kept its caches, it would load this from its binary.
  runtime_on({"opencl"}).require<Scal>()({2}, Tensor::from<float>({2}, {1, 2}));
  CHECK(driver.compiles == 2);
  CHECK(driver.loads == 0);
}

TEST_CASE("a scatter counts more repeats than float32 can add one by one") {
  constexpr std::int64_t kRepeats = 20'000'000;
  // A small table is copied for each part of the updates, and a large one is not.
  const std::int64_t slots = GENERATE(2, 9'000'000);
  const Tensor y = repeated(2, {slots}).clone();
  const Tensor last = Tensor::from<int>({}, {-1}).broadcast_to({kRepeats});
  Runtime({.backends = {"opencl"}})
      .require<Scatter>()({.accumulate = 1}, repeated(1, {kRepeats}), last, y);
  CHECK(y.read<float>().front() == 2);
  CHECK(y.read<float>().back() == kRepeats + 2);
}
