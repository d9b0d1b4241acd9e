// Checks that take minutes, or up to 10 GB, or that compare times. `tests/run` builds this program
// and does not run it.
#include <malloc.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <future>
#include <graft/capabilities.hpp>
#include <iostream>

#include "trust/model.hpp"

namespace graft::test {
namespace {

using Int = std::int64_t;

/// Resident bytes, less what malloc can give back.
double memory_in_use() {
  malloc_trim(0);
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * static_cast<double>(getpagesize());
}

/// The last nine tenths of the steps take less than a megabyte more than the first tenth did.
template <class Step>
void check_flat(const std::string& name, int steps, const Step& step) {
  double settled = 0;
  for (int i = 0; i < steps; ++i) {
    if (i == steps / 10) settled = memory_in_use();
    step(i);
  }
  const double growth = memory_in_use() - settled;
  std::cout << name << ": memory grew by " << growth / 1e3 << " kB\n";
  CHECK(growth < 1e6);
}

template <class Work>
double best_seconds(const Work& work, int tries = 7) {
  double best = INFINITY;
  for (int i = 0; i < tries; ++i) {
    const auto start = std::chrono::steady_clock::now();
    work();
    best = std::min(
        best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return best;
}

using Layers = std::vector<Array>;

Array perceptron_loss(const Layers& layers, const Array& input) {
  Array x = input;
  for (const Array& weights : layers) {
    x = x + tanh(matmul(x, weights)) / 100;
  }
  return mean(square(x));
}

Array recurrent_loss(const Layers& layers, const Array& sequence) {
  const auto cell = [&](const Array& h, const Array& x) {
    return tanh(matmul(h, layers[0]) / 8 + x);
  };
  return mean(square(fold(cell, zeros({sequence.extent(1), sequence.extent(2)}), sequence)));
}

template <auto kLoss>
Layers descend(const Layers& layers, const Array& input) {
  Layers next = grad(kLoss)(layers, input);
  for (std::size_t i = 0; i < next.size(); ++i) {
    next[i] = layers[i] - 0.01 * next[i];
  }
  return next;
}

Layers layers_of(Int count, Int width) {
  Layers layers;
  for (int i = 0; i < count; ++i) {
    layers.push_back(wave({width, width}, i));
  }
  return layers;
}

/// What a training step costs.
struct Cost {
  double compiling, running, bytes;
};

Cost cost_of(Layers (*step)(const Layers&, const Array&), const Layers& layers,
             const Array& input) {
  const Runtime runtime = runtime_with({"native"}, 1);
  const double compiling = best_seconds([&] { compile(runtime, step).program(layers, input); }, 3);
  const double before = memory_in_use();
  const auto compiled = compile(runtime, step);
  const double running = best_seconds([&] { compiled(layers, input); });
  return {compiling, running, memory_in_use() - before};
}

/// Twice the proportion allows for the larger one's falling out of the caches.
void check_proportion(const std::string& name, const Cost& usual, const Cost& tenfold) {
  std::cout << "ten times the " << name << ": compiling " << tenfold.compiling / usual.compiling
            << ", running " << tenfold.running / usual.running << ", memory "
            << tenfold.bytes / usual.bytes << " times\n";
  CHECK(tenfold.compiling < 20 * usual.compiling);
  CHECK(tenfold.running < 20 * usual.running);
  CHECK(tenfold.bytes < 11 * usual.bytes + 4e6);  // And two huge pages.
}

constexpr Int kColumns = 1 << 11;
constexpr Int kRows = (1 << 20) + 3;
constexpr Int kHuge = kRows * kColumns;  // Just past 2^31.

/// All zero but for 1 at the start, 2 just past 2^31 and 3 at the end.
template <class T>
Array landmarks() {
  Tensor tensor = Tensor::zeros(dtype_of<T>, {kHuge});
  {
    const WriteGuard<T> values = tensor.update<T>();
    values[0] = 1;
    values[(Int{1} << 31) + 1] = 2;
    values[kHuge - 1] = 3;
  }
  return Array(std::move(tensor));
}

/// `native` must give these values. Others that GRAFT_BACKENDS names may refuse instead.
void check_huge(const std::string& name, const Array& result, const std::vector<double>& expected) {
  const Runtime runtime;
  CAPTURE(name);
  try {
    const auto values = evaluate(runtime, cast(result, DType::f64)).to_vector<double>();
    CHECK(values == expected);
    std::cout << name << " has run\n" << std::flush;
  } catch (const Error& refusal) {
    if (runtime.backends()[0].name() == "native") throw;
    std::cout << name << " is refused: " << refusal.what() << "\n";
  }
}

Array last(const Array& x, Int count) { return slice(reshape(x, {-1}), 0, {-count}); }

}  // namespace

TEST_CASE("memory is flat over 100,000 steps", "[memory]") {
  const std::string first = GENERATE("native", "async");
  const auto step = compile(runtime_with({first, "native"}, 2), descend<perceptron_loss>);
  Layers layers = layers_of(2, 8);
  check_flat("steps on " + first, 100'000, [&](int i) { layers = step(layers, wave({4, 8}, i)); });
}

TEST_CASE("memory is flat over 10,000 shapes", "[memory]") {
  const Runtime runtime = runtime_with({"native"}, 2);
  const Array weights = wave({100, 16}, 0);
  const auto model = [&](const Array& x) {
    return softmax(matmul(x, slice(weights, 0, {0, x.extent(1)})));
  };
  // In a scattered order, so that later shapes are no larger than earlier ones.
  const auto input = [](int i) { return wave({1 + i * 7 % 101, 1 + i * 37 % 100}, i); };
  const auto compiled = compile(runtime, model);
  check_flat("compiled shapes", 10'000, [&](int i) { compiled(input(i)); });
  check_flat("uncompiled shapes", 10'000, [&](int i) { evaluate(runtime, model(input(i))); });
  const auto sigmoid = runtime.require<Sigmoid>();
  check_flat("managed shapes", 10'000, [&](int i) {
    const Array x = input(i);
    sigmoid(x.tensor(), Tensor::like(x.tensor()));
  });
}

TEST_CASE("time and memory grow in proportion", "[time]") {
  const auto perceptron = [](Int batch, Int depth) {
    return cost_of(descend<perceptron_loss>, layers_of(depth, 64), wave({batch, 64}, 0));
  };
  const auto recurrent = [](Int length) {
    return cost_of(descend<recurrent_loss>, layers_of(1, 64), wave({length, 32, 64}, 0));
  };
  check_proportion("batch", perceptron(256, 50), perceptron(2560, 50));
  check_proportion("depth", perceptron(256, 50), perceptron(256, 500));
  check_proportion("sequence", recurrent(200), recurrent(2000));
}

TEST_CASE("on one CPU, a runtime is no slower than with one thread", "[time]") {
  const auto pinned = [] {
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof(one), &one);
    const Array x = images(64, 0);
    std::vector<double> seconds;
    for (const std::size_t threads : {1, 0, 4}) {
      const auto model = compile(runtime_with({"native"}, threads), Classifier());
      seconds.push_back(best_seconds([&] {
        for (int i = 0; i < 100; ++i) {
          model(x);
        }
      }));
    }
    return seconds;
  };
  const std::vector<double> seconds = std::async(std::launch::async, pinned).get();
  std::cout << "on one CPU, against one thread: the default takes " << seconds[1] / seconds[0]
            << " times as long, and four threads " << seconds[2] / seconds[0] << "\n";
  CHECK(seconds[1] < 1.1 * seconds[0]);
}

TEST_CASE("the base operations reach past 2^31 elements", "[huge]") {
  const Array x = landmarks<std::uint8_t>();
  const Array matrix = reshape(x, {kRows, kColumns});
  const Array places = Array::from<Int>({3}, {(Int{1} << 31) + 1, kHuge - 1, kHuge});
  check_huge("map", take(x + 1, places), {3, 4, 0});
  check_huge("sum", sum(x), {6});
  check_huge("argmax", argmax(x, 0), {kHuge - 1});
  check_huge("rows", last(max(matrix, 1), 3), {2, 0, 3});
  check_huge("columns", slice(max(matrix, 0), 0, {0, 3}), {1, 2, 0});
  check_huge("transpose", last(transpose(matrix), 2), {0, 3});
  check_huge("flip", argmax(flip(x, 0) == 1, 0), {kHuge - 1});
  check_huge("index", max(arange(kHuge) * cast(x == 2, DType::i64)), {(Int{1} << 31) + 1});
  check_huge("narrow index", take(x, Array::from<std::int32_t>({1}, {-1})), {3});
  check_huge("take rows", max(take(matrix, Array::from<std::int32_t>({1}, {kRows - 1}))), {3});
  check_huge("scatter", take(scatter_add(x, places, ones({3}, DType::u8)), places), {3, 4, 0});
  check_huge("concatenate", last(concatenate({x, slice(x, 0, {0, 1})}), 2), {3, 1});
}

TEST_CASE("scans and softmax reach past 2^31 elements", "[huge]") {
  const Runtime runtime({.backends = {"native"}});
  {
    const Array x = landmarks<std::uint8_t>();
    const Tensor sums = Tensor::like(x.tensor());
    runtime.require<Scan>()({0, GRAFT_REDUCE_SUM}, x.tensor(), sums);
    const std::span values = sums.read<std::uint8_t>();
    CHECK(std::array<int, 3>{values[Int{1} << 31], values[kHuge - 2], values.back()} ==
          std::array{1, 3, 6});
  }
  const Tensor scores = Tensor::zeros(DType::f32, {kRows, kColumns});
  scores.update<float>()[kHuge - 1] = 200;
  runtime.require<Softmax>()(scores, scores);
  const std::span values = scores.read<float>();
  CHECK(Floats{values[Int{1} << 31], values[kHuge - 2], values.back()} ==
        Floats{1.0F / kColumns, 0, 1});
}

TEST_CASE("products and windows reach past 2^31 elements", "[huge]") {
  const Array x = landmarks<float>();
  const Array matrix = reshape(x, {kRows, kColumns});
  const Array image = reshape(x, {1, 1, kRows, kColumns});
  check_huge("dot", dot(x, x) + norm_1(x), {20});
  check_huge("gemv", last(matmul(matrix, wave({kColumns}, 0) * 0 + 1), 3), {2, 0, 3});
  check_huge("gemm", last(matmul(matrix, wave({kColumns, 2}, 0) * 0 + 1), 6), {2, 2, 0, 0, 3, 3});
  check_huge("deep gemm", last(matmul(wave({2, kRows}, 0) * 0 + 1, matrix), 2), {0, 3});
  check_huge("max pool", last(max_pool(image, {1, 64}), 2), {0, 3});
  check_huge("average pool", last(average_pool(image, {1, 64}), 1), {3.0 / 64});
  check_huge("convolution", last(convolution(image, ones({1, 1, 1, 64}), {.stride = {1, 64}}), 2),
             {0, 3});
}

}  // namespace graft::test
