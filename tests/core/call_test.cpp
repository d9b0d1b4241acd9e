#include "core/async_runtime.hpp"
#include "support/catch.hpp"

using namespace graft;
using test::AsyncRuntime;
using Floats = std::vector<float>;

TEST_CASE_METHOD(AsyncRuntime, "a handle exists only for a capability that does") {
  CHECK(device.find<Sigmoid>().has_value());
  CHECK_FALSE(device.find<Tanh>().has_value());
  CHECK(runtime.find<Tanh>().has_value());
  const Runtime alone(events.config({"async"}));
  CHECK_FALSE(alone.find<Tanh>().has_value());
  CHECK_THROWS_WITH(alone.require<Tanh>(),
                    ContainsSubstring("no listed backend (async) has graft.tanh/1"));
}

TEST_CASE_METHOD(AsyncRuntime, "require tells at start-up what would be declined later") {
  const Runtime alone(events.config({"async"}));
  CHECK_NOTHROW(alone.require<Sigmoid>({DType::f32}));
  CHECK_THROWS_WITH(alone.require<Sigmoid>({DType::f32, DType::f64}),
                    ContainsSubstring("async: has only float32"));
  const Layout batch = Layout::dense(DType::f32, {2, 3, 3});
  CHECK_THROWS_AS(alone.require<Gemm>({}, {batch, batch, batch}), UnsupportedError);
  CHECK_NOTHROW(runtime.require<Gemm>({}, {batch, batch, batch}));
}

TEST_CASE_METHOD(AsyncRuntime, "a routed handle tries the next backend when one declines") {
  const auto sigmoid = runtime.require<Sigmoid>();
  const Tensor single = Tensor::zeros(DType::f32, {2});
  const Tensor wide = Tensor::zeros(DType::f64, {2});
  CHECK(sigmoid.prepare(single, single).backend() == device);
  CHECK(sigmoid.prepare(wide, wide).backend() == host);
  sigmoid(wide, wide);
  CHECK(wide.to_vector<double>() == std::vector{0.5, 0.5});
}

TEST_CASE_METHOD(AsyncRuntime, "a managed call prepares once for each problem, within a bound") {
  const auto call_with = [&](std::int64_t size) {
    copy(Tensor::zeros(DType::f32, {size}), Tensor(DType::f32, {size}));
  };
  for (const int size : {1, 2, 1, 2}) {
    call_with(size);
  }
  CHECK(events["prepare"] == 2);
  for (int size = 3; size <= 100; ++size) {
    call_with(size);
  }
  call_with(1);
  call_with(99);
  CHECK(events["prepare"] == 100);
  call_with(10);
  CHECK(events["prepare"] == 101);
}

TEST_CASE_METHOD(AsyncRuntime, "a managed call follows its parameters") {
  const auto gemm = host.require<Gemm>();
  const Tensor a = Tensor::from<float>({1, 1}, {3});
  const Tensor c = Tensor::like(a);
  gemm(a, a, c);
  gemm({.alpha = 2, .beta = 1}, a, a, c);
  CHECK(c.to_vector<float>() == Floats{27});
}

TEST_CASE_METHOD(AsyncRuntime, "a shape error names the capability, the rule and the operands") {
  const Tensor a = Tensor::zeros(DType::f32, {2, 3});
  CHECK_THROWS_WITH(runtime.require<Gemm>()(a, a, Tensor::like(a)),
                    "gemm: a needs as many columns as b has rows; got a float32 [2,3], b float32 "
                    "[2,3], c float32 [2,3]");
  CHECK_THROWS_WITH(host.require<Relu>()(a, Tensor(DType::f32, {3}).broadcast_to({2, 3})),
                    ContainsSubstring("must not overlap each other"));
  CHECK_THROWS_WITH(host.require<Relu>()(a, Tensor()), ContainsSubstring("holds nothing"));
  CHECK_THROWS_WITH(host.require<Map>()(identity_program(DType::f32), a),
                    ContainsSubstring("takes 2 operands"));
}

TEST_CASE_METHOD(AsyncRuntime, "a plain call refuses operands other than those prepared") {
  const Tensor x = Tensor::zeros(DType::f32, {2, 2});
  const Tensor y = Tensor::like(x);
  const Kernel relu = host.require<Relu>().prepare(x, y);
  CHECK_NOTHROW(relu(x.clone().freeze(), Tensor::like(x)));
  CHECK_THROWS_WITH(relu(x.transpose({1, 0}), y), ContainsSubstring("with strides [1,2]"));
  CHECK_THROWS_AS(relu(x.reshape({4}), y.reshape({4})), ShapeError);
  CHECK_THROWS_WITH(relu(x, x), ContainsSubstring("in-place"));
  CHECK_THROWS_AS(relu(x), ShapeError);
  const Tensor shifted = Tensor::zeros(DType::f32, {5}).slice(0, {1, 5}).reshape({2, 2});
  CHECK_THROWS_WITH(relu(shifted, y), ContainsSubstring("alignment"));
}

TEST_CASE_METHOD(AsyncRuntime, "an input that overlaps an output is read as it was") {
  const auto relu = host.require<Relu>();
  const Tensor x = Tensor::from<float>({4}, {1, 2, 3, 4});
  relu(x.slice(0, {0, 3}), x.slice(0, {1, 4}));
  CHECK(x.to_vector<float>() == Floats{1, 1, 2, 3});
  CHECK_THROWS_WITH(relu.prepare(x.slice(0, {0, 3}), x.slice(0, {1, 4})),
                    ContainsSubstring("overlaps"));

  Floats memory{1, 2, 3, 4};
  relu(Tensor::wrap({3}, std::span(memory).first(3)), Tensor::wrap({3}, std::span(memory).last(3)));
  CHECK(memory == Floats{1, 1, 2, 3});

  const Tensor square = Tensor::from<float>({2, 2}, {1, 2, 3, 4});
  host.require<Gemm>()(square, square, square);
  CHECK(square.to_vector<float>() == Floats{7, 10, 15, 22});
}

TEST_CASE_METHOD(AsyncRuntime, "interleaved columns do not count as overlapping") {
  const Tensor x = Tensor::from<float>({2, 4}, {-1, 2, 0, 0, 3, -4, 0, 0});
  const Tensor left = x.slice(1, {0, 2});
  const Tensor right = x.slice(1, {2, 4});
  host.require<Relu>().prepare(left, right)(left, right);
  CHECK(x.to_vector<float>() == Floats{-1, 2, 0, 2, 3, -4, 3, 0});
}

TEST_CASE_METHOD(AsyncRuntime, "the core computes empty problems itself") {
  const Tensor none(DType::f32, {2, 0});
  copy(none, Tensor::like(none));
  const Tensor c = Tensor::from<float>({2, 2}, {1, 2, 3, 4});
  device.require<Gemm>()({.beta = 2}, none, none.transpose({1, 0}), c);
  CHECK(c.to_vector<float>() == Floats{2, 4, 6, 8});
  CHECK(events["prepare"] + events["upload"] == 0);

  const auto over_rows = [](Reduction reduction) {
    return Reduce::over(reduction, {1}, identity_program(DType::f32));
  };
  const Tensor y(DType::f32, {2, 1});
  host.require<Reduce>()(over_rows(Reduction::product), none, y);
  CHECK(y.to_vector<float>() == Floats{1, 1});
  CHECK_THROWS_WITH(host.require<Reduce>()(over_rows(Reduction::max), none, y),
                    ContainsSubstring("an empty axis has no extreme"));
}
