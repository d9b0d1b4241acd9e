// The shared tensor on an asynchronous device with its own memory.
#include <atomic>
#include <graft/core/arena.hpp>
#include <thread>

#include "core/async_runtime.hpp"
#include "support/catch.hpp"

using namespace graft;
using test::AsyncRuntime;
using test::Fault;
using Floats = std::vector<float>;

TEST_CASE_METHOD(AsyncRuntime, "a chain on the device moves only its two ends") {
  const Tensor x = Tensor::from<float>({2}, {1, 2});
  const Tensor y = Tensor::like(x);
  const Tensor z = Tensor::like(x);
  copy(x, y);
  copy(y, z);
  CHECK(events["upload"] == 1);
  CHECK(events["download"] == 0);
  CHECK(z.to_vector<float>() == Floats{1, 2});
  CHECK(events["download"] == 1);
}

TEST_CASE_METHOD(AsyncRuntime,
                 "alternating readers transfer once, and a write makes others stale") {
  const Tensor x = Tensor::from<float>({2}, {-1, 2});
  const Tensor y = Tensor::like(x);
  for (int turn = 0; turn < 3; ++turn) {
    copy(x, y);
    host.require<Relu>()(x, y);
  }
  CHECK(events["upload"] == 1);
  CHECK(events["download"] == 0);

  host.require<Relu>()(x, x);
  CHECK_FALSE(x.is_current(device));
  copy(x, y);
  CHECK(y.to_vector<float>() == Floats{0, 2});
}

TEST_CASE_METHOD(AsyncRuntime, "overwriting part of a tensor keeps the rest") {
  const Tensor y = Tensor::from<float>({3}, {1, 2, 3});
  copy(Tensor::from<float>({1}, {9}), y.slice(0, {1, 2}));
  CHECK(y.to_vector<float>() == Floats{1, 9, 3});
}

TEST_CASE_METHOD(AsyncRuntime, "reading on a second device leaves the first copy current") {
  const Backend second = runtime.load_plugin(device.info().path);
  const Tensor y(DType::f32, {2});
  const Tensor z = Tensor::like(y);
  copy(Tensor::from<float>({2}, {1, 2}), y);
  second.require<test::FaultyCopy>()(y, z);
  CHECK(y.is_current(device));
  CHECK(y.is_current(second));
  CHECK(z.to_vector<float>() == Floats{1, 2});
}

TEST_CASE_METHOD(AsyncRuntime, "dropping the only copy loses nothing") {
  const Tensor y(DType::f32, {2});
  copy(Tensor::from<float>({2}, {1, 2}), y);
  y.drop(device);
  CHECK_FALSE(y.is_current(device));
  CHECK(y.to_vector<float>() == Floats{1, 2});
}

TEST_CASE_METHOD(AsyncRuntime, "wrapped memory is read afresh and written before a call returns") {
  Floats input{1, 2};
  Floats output{0, 0};
  const Tensor x = Tensor::wrap({2}, std::span(input));
  const Tensor y = Tensor::wrap({2}, std::span(output));
  copy(x, y);
  CHECK(output == Floats{1, 2});
  input = {3, 4};
  copy(x, y);
  CHECK(output == Floats{3, 4});

  x.freeze();
  copy(x, y);
  copy(x, y);
  CHECK(events["upload"] == 3);
}

TEST_CASE_METHOD(AsyncRuntime, "a plain call moves nothing, and refuses stale data") {
  const Tensor x = Tensor::from<float>({2}, {1, 2});
  const Tensor y = Tensor::like(x);
  const Kernel kernel = copy.prepare(x, y);
  CHECK_THROWS_WITH(kernel(x, y), ContainsSubstring("sync it first"));
  x.sync(device);
  kernel(x, y);
  CHECK(events["upload"] == 1);
  CHECK(y.to_vector<float>() == Floats{1, 2});
}

TEST_CASE_METHOD(AsyncRuntime, "a constant is packed once for all kernels") {
  const auto gemm = device.require<Gemm>();
  const Tensor b = Tensor::from<float>({2, 2}, {1, 2, 3, 4});
  const Tensor row(DType::f32, {1, 2});
  const Tensor square = Tensor::like(b);
  gemm(Tensor::from<float>({1, 2}, {1, 1}), b, row);
  CHECK(events["pack"] == 0);
  CHECK(row.to_vector<float>() == Floats{4, 6});

  b.freeze();
  gemm(Tensor::from<float>({1, 2}, {1, 0}), b, row);
  gemm(b, b, square);
  CHECK(events["pack"] == 1);
  CHECK(row.to_vector<float>() == Floats{1, 2});
  CHECK(square.to_vector<float>() == Floats{7, 10, 15, 22});
}

TEST_CASE_METHOD(AsyncRuntime, "deferred values stay on the host only once they are read there") {
  const Floats values{1, 2, 3, 4};
  int reads = 0;
  bool fails = true;
  Tensor b = Tensor::deferred(DType::f32, {2, 2}, [&](std::span<std::byte> bytes) {
    if (fails) throw Error("the source is away");
    ++reads;
    std::ranges::copy(std::as_bytes(std::span(values)), bytes.begin());
  });
  const Tensor row(DType::f32, {1, 2});
  const auto multiply = [&] {
    device.require<Gemm>()(Tensor::from<float>({1, 2}, {1, 1}), b, row);
  };
  CHECK_THROWS_WITH(multiply(), "the source is away");
  CHECK_THROWS_WITH(b.read<float>(), "the source is away");

  fails = false;
  multiply();
  multiply();
  CHECK(row.to_vector<float>() == Floats{4, 6});
  b.drop(device);
  CHECK(reads == 1);
  CHECK(!b.is_current(host));
  CHECK(b.to_vector<float>() == values);
  multiply();
  CHECK(reads == 2);

  CHECK_THROWS_WITH(b.update<float>(), ContainsSubstring("constant"));
  REQUIRE(b.thaw());
  copy(Tensor::zeros(DType::f32, {2, 2}), b);
  CHECK(b.to_vector<float>() == Floats(4));
}

TEST_CASE_METHOD(AsyncRuntime, "a failure reaches every reader of what depends on it") {
  const Fault fault = GENERATE(Fault::at_once, Fault::in_queue);
  const Tensor x = Tensor::from<float>({2}, {1, 2});
  const Tensor y = Tensor::zeros(DType::f32, {2});
  const Tensor z = Tensor::like(x);
  if (fault == Fault::at_once) {
    CHECK_THROWS_WITH(copy({fault}, x, y),
                      "async: test.faulty_copy failed: a planted fault in run");
  } else {
    copy({fault}, x, y);
    copy(y, z);
    std::jthread([&] { CHECK_THROWS_AS(device.wait(), BackendError); }).join();
    CHECK_THROWS_WITH(z.read<float>(), ContainsSubstring("planted fault"));
  }
  CHECK_THROWS_WITH(y.read<float>(), ContainsSubstring("planted fault"));
  CHECK_THROWS_WITH(copy(y, z), ContainsSubstring("planted fault"));

  copy(x, y);
  CHECK(y.to_vector<float>() == Floats{1, 2});
}

TEST_CASE_METHOD(AsyncRuntime, "finished results survive a later failure") {
  const Tensor x = Tensor::from<float>({2}, {1, 2});
  const Tensor y = Tensor::like(x);
  const Tensor z = Tensor::like(x);
  copy(x, y);
  device.wait();
  copy({Fault::in_queue}, x, z);
  CHECK(y.to_vector<float>() == Floats{1, 2});
  CHECK_THROWS_AS(z.read<float>(), BackendError);
}

TEST_CASE_METHOD(AsyncRuntime, "a lost device fails at once, and the host's data stays") {
  const Tensor x = Tensor::from<float>({2}, {1, 2});
  const Tensor y = Tensor::like(x);
  copy({Fault::device_lost}, x, y);
  CHECK_THROWS_AS(y.read<float>(), DeviceLostError);
  CHECK(device.is_lost());
  CHECK_THROWS_AS(copy(x, y), DeviceLostError);
  CHECK_THROWS_AS(device.wait(), DeviceLostError);
  CHECK(x.to_vector<float>() == Floats{1, 2});
}

TEST_CASE_METHOD(AsyncRuntime, "too large an allocation is an error that the device survives") {
  CHECK_THROWS_AS(Arena(device, 1 << 27), OutOfMemoryError);
  const Tensor y = Arena(device, 512).place(Layout::dense(DType::f32, {2}), 256);
  copy(Tensor::from<float>({2}, {1, 2}), y);
  CHECK(y.to_vector<float>() == Floats{1, 2});
}

TEST_CASE_METHOD(AsyncRuntime, "threads share an input and a queue") {
  const Tensor x = Tensor::from<float>({2}, {1, 2});
  std::atomic<int> right = 0;
  std::vector<std::jthread> threads(8);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int turn = 0; turn < 50; ++turn) {
        const Tensor y = Tensor::like(x);
        copy(x, y);
        right += y.to_vector<float>() == Floats{1, 2} ? 1 : 0;
      }
    });
  }
  threads.clear();
  CHECK(right == 400);
  CHECK(events["upload"] == 1);
}

TEST_CASE("tensors and kernels keep their backend alive") {
  const test::Events events;
  {
    const Tensor x = Tensor::from<float>({1}, {0});
    const Tensor y = Tensor::like(x);
    const Kernel kernel = Runtime(events.config({"async"})).require<Sigmoid>().prepare(x, y);
    x.sync(kernel.backend());
    kernel(x, y);
    CHECK(y.to_vector<float>() == Floats{0.5});
    CHECK(events["closed"] == 0);
  }
  CHECK(events["closed"] == 1);
}
