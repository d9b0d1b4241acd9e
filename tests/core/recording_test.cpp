#include <graft/core/recording.hpp>

#include "core/async_runtime.hpp"
#include "support/catch.hpp"

using namespace graft;
using namespace graft::test;

namespace {

using Floats = std::vector<float>;

void replay(Recording& recording, const Tensor& input, const Tensor& output) {
  recording.replay(std::array{&input}, std::array{&output});
}

Tensor row(float first, float second) { return Tensor::from<float>({1, 2}, {first, second}); }

/// y = x w, by way of two temporaries, the first of which may fail.
struct Layer : AsyncRuntime {
  Tensor w = Tensor::from<float>({2, 2}, {1, 2, 3, 4}).freeze();

  Recording record(Fault fault = Fault::none) const {
    const Tensor x(DType::f32, {1, 2});
    const Tensor copied = Tensor::like(x);
    const Tensor product = Tensor::like(x);
    const Tensor y = Tensor::like(x);
    return {{{copy.prepare({fault}, x, copied), {x, copied}},
             {runtime.require<Gemm>().prepare(copied, w, product), {copied, w, product}},
             {copy.prepare(product, y), {product, y}}},
            {x},
            {y}};
  }
};

}  // namespace

TEST_CASE_METHOD(Layer, "a recording replays on other tensors each time, with no wait between") {
  Recording recording = record();
  const std::array results{row(0, 0), row(0, 0), Tensor(DType::f32, {1, 2})};
  replay(recording, row(1, 10), results[0]);
  replay(recording, row(-1, 0), results[1]);
  replay(recording, results[1], results[2]);
  CHECK(events["download"] == 0);
  CHECK(results[0].to_vector<float>() == Floats{31, 42});
  CHECK(results[1].to_vector<float>() == Floats{-1, -2});
  CHECK(results[2].to_vector<float>() == Floats{-7, -10});
  CHECK(events["record"] == 1);
  CHECK(events["pack"] == 1);
  CHECK(events["play"] == 3);
}

TEST_CASE_METHOD(Layer, "a replay takes parts of tensors, wrapped memory, and its own input") {
  Recording recording = record();
  const Tensor rows = Tensor::from<float>({3, 2}, {9, 9, 1, 10, 9, 9});
  replay(recording, rows.slice(0, {1, 2}), rows.slice(0, {2, 3}));
  CHECK(rows.to_vector<float>() == Floats{9, 9, 1, 10, 31, 42});

  Floats memory{1, 0};
  const Tensor wrapped = Tensor::wrap<float>({1, 2}, memory);
  replay(recording, wrapped, wrapped);
  CHECK(memory == Floats{1, 2});
  memory[0] = 0;
  replay(recording, wrapped, wrapped);
  CHECK(memory == Floats{6, 8});
}

TEST_CASE_METHOD(AsyncRuntime, "a replay copies all of an input that runs backwards") {
  const Tensor whole = Tensor::from<float>({4}, {1, 2, 3, 4});
  const Tensor backwards = whole.slice(0, {3, 0, -1});
  const Tensor x(backwards.layout());
  const Tensor forwards = x.slice(0, {2, -1, -1});
  const Tensor y = Tensor::like(x);
  Recording recording({{copy.prepare(forwards, y), {forwards, y}}}, {x}, {y});
  const Tensor result = Tensor::like(y);
  replay(recording, backwards, result);
  CHECK(result.to_vector<float>() == Floats{2, 3, 4});
}

TEST_CASE_METHOD(Layer, "a recording keeps a constant that is dropped from the device") {
  Recording recording = record();
  w.drop(device);
  const Tensor y = row(0, 0);
  replay(recording, row(1, 10), y);
  CHECK(y.to_vector<float>() == Floats{31, 42});
}

TEST_CASE_METHOD(Layer, "a failure reaches a replay's outputs, and a later replay is sound") {
  Recording recording = record();
  const Tensor spoilt = row(0, 0);
  const Tensor y = row(0, 0);
  copy({Fault::in_queue}, row(1, 1), spoilt);
  replay(recording, spoilt, y);
  CHECK_THROWS_AS(y.to_vector<float>(), BackendError);
  CHECK_THROWS_AS(replay(recording, spoilt, y), BackendError);

  replay(recording, row(1, 10), y);
  CHECK(y.to_vector<float>() == Floats{31, 42});
  // The constant was packed in the batch that failed.
  CHECK(events["pack"] == 2);
}

TEST_CASE_METHOD(Layer, "a kernel that fails as it is recorded leaves the queue working") {
  CHECK_THROWS_WITH(record(Fault::at_once),
                    "async: test.faulty_copy failed: a planted fault in run");
  const Tensor y = row(0, 0);
  copy(row(5, 6), y);
  CHECK(y.to_vector<float>() == Floats{5, 6});
}

TEST_CASE_METHOD(Layer, "a recording refuses other backends, other layouts and gaps") {
  const Tensor x = row(1, 2);
  const Tensor y = row(0, 0);
  const Recording::Call on_host{host.require<Sigmoid>().prepare(x, y), {x, y}};
  const Recording::Call on_device{copy.prepare(x, y), {x, y}};
  CHECK_THROWS_WITH(Recording({on_host}, {x}, {y}), "reference cannot record");
  CHECK_THROWS_AS(Recording({on_device, on_host}, {x}, {y}), UnsupportedError);
  CHECK_THROWS_AS(Recording({on_device}, {x}, {Tensor(Layout{DType::f32, {2}, {2}})}), ShapeError);

  Recording recording = record();
  CHECK_THROWS_WITH(replay(recording, x.reshape({2}), y),
                    "the recording's input 0 is float32 [1,2], not float32 [2]");
}

TEST_CASE("a recording may outlive its runtime, and leaves nothing on the device") {
  auto layer = std::make_unique<Layer>();
  const Events events = layer->events;
  {
    Recording recording = layer->record();
    layer.reset();
    const Tensor y = row(0, 0);
    replay(recording, row(1, 10), y);
    CHECK(y.to_vector<float>() == Floats{31, 42});
  }
  CHECK(events["closed"] == 1);
}
