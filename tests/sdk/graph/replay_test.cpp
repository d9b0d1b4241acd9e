// Compiled programs as recordings, on a device that has only Sigmoid and Gemm.
#include <future>

#include "core/async_runtime.hpp"
#include "fixtures.hpp"

using namespace graft;
using namespace graft::test;

namespace {

Array layer(const Array& x, const Array& w) { return sigmoid(matmul(x, w)); }

Array two_layers(const Array& x, const Array& w) { return layer(layer(x, w), w); }

Array random_matrix(std::int64_t rows, unsigned seed) {
  std::mt19937 random(seed);
  return evaluate(runtime_on({"native"}), cast(random_array({rows, 4}, random), DType::f32));
}

/// Feeds each result back as the next argument, so that no call has the addresses of the last.
template <class Function>
bool agrees_with_native(const Function& compiled, Array (*function)(const Array&, const Array&),
                        unsigned seed = 1) {
  const Runtime host = runtime_on({"native"});
  Array actual = random_matrix(4, seed);
  Array expected = actual;
  for (unsigned call = 0; call < 6; ++call) {
    const Array w = random_matrix(4, seed + call);
    actual = compiled(actual, w);
    expected = function(expected, w);
  }
  return distance(values_of(host, actual), values_of(host, expected)) < 1e-6;
}

}  // namespace

TEST_CASE_METHOD(AsyncRuntime, "a program on one device replays from its third call") {
  CHECK(agrees_with_native(compile(runtime, two_layers), two_layers));
  CHECK(events["recorded 4 calls"] == 1);
  CHECK(events["play"] == 4);
  CHECK(events["download"] == 1);
}

TEST_CASE_METHOD(AsyncRuntime, "a replay writes its result over a donated argument") {
  const auto compiled = compile(runtime, two_layers);
  const auto donating = [&](Array& x, const Array& w) {
    return compiled.donating(std::move(x), w);
  };
  CHECK(agrees_with_native(donating, two_layers));
  CHECK(events["play"] >= 3);
}

TEST_CASE_METHOD(AsyncRuntime, "threads that call one program each replay on their own memory") {
  const auto compiled = compile(runtime, two_layers);
  const auto agrees = [&](unsigned seed) { return agrees_with_native(compiled, two_layers, seed); };
  std::future<bool> second = std::async(std::launch::async, agrees, 20);
  std::future<bool> third = std::async(std::launch::async, agrees, 30);
  CHECK(agrees(10));
  CHECK(second.get());
  CHECK(third.get());
  CHECK(events["play"] >= 14);
}

TEST_CASE_METHOD(AsyncRuntime, "a program that is short, or partly on the host, is not recorded") {
  const auto mixed = +[](const Array& x, const Array& w) { return two_layers(tanh(x), w); };
  CHECK(agrees_with_native(compile(runtime, layer), layer));
  CHECK(agrees_with_native(compile(runtime, mixed), mixed));
  CHECK(events["record"] == 0);
}

TEST_CASE_METHOD(AsyncRuntime,
                 "a program whose copies would cost more than its launches is not recorded") {
  const auto compiled = compile(runtime, two_layers);
  const Array tall = random_matrix(70'000, 1);
  for (int call = 0; call < 3; ++call) {
    compiled(tall, random_matrix(4, 2));
  }
  CHECK(events["record"] == 0);
}

TEST_CASE("a program whose recording fails goes on kernel by kernel, and says so once") {
  const Events events;
  Config config = events.config({"async"});
  config.plugins["async"]["recording"] = "fails";
  CHECK(agrees_with_native(compile(Runtime(config), two_layers), two_layers));
  CHECK(events["cannot record 4 calls: async: recording failed: a planted fault in a recording"] ==
        1);
  CHECK(events["play"] == 0);
}
