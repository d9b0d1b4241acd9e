// What importers and tools rely on: values known while tracing, labels, watchers and epilogues.
#include "fixtures.hpp"

using namespace graft;
using namespace graft::test;

TEST_CASE("a known value is what a backend computes, or nothing") {
  const Runtime runtime = runtime_on({"reference"});
  const Array a = Array::from<std::int64_t>({2, 3}, {-7, 7, 0, (std::int64_t{1} << 60) + 1, 3, -1});
  const Array b = Array::from<std::int64_t>({3}, {2, -2, 5});
  for (const Array& x :
       {a / b, fmod(a, b), remainder(a, b), where((a < b) | (a == 3), -a, abs(b)), maximum(a, b),
        take(a, b, 1), take_along_axis(a, expand_dims(b, 0), 0), prod(b),
        pad(flip(transpose(a), 0), {1, 0}, {0, 2}, 9),
        cast(floor(sqrt(cast(abs(b), DType::f32)) * -3), DType::i64) + arange(3)}) {
    CHECK(known_value(x).to_vector<std::int64_t>() ==
          evaluate(runtime, x).to_vector<std::int64_t>());
  }
  const Array argument = placeholder(DType::i64, {3});
  for (const Array& x : {a * a, b / 0, b + argument, sum(arange(1 << 30))}) {
    CHECK_FALSE(known_value(x).has_value());
  }
  CHECK(placeholders_behind(b + argument).size() == 1);
}

TEST_CASE("a dense layer on a batch of sequences is one kernel, up to its heads") {
  std::mt19937 random(1);
  const Array w = random_array({4, 6}, random);
  const Array bias = random_array({6}, random);
  const Array x = random_array({2, 5, 4}, random);
  const Array residual = random_array({2, 5, 6}, random);
  const auto heads = [](const Array& y) { return swapaxes(reshape(y, {2, 5, 3, 2}), 1, 2); };
  const Runtime runtime = runtime_on({"native"});
  const auto layer = compile(runtime, [&](const Array& input, const Array& other) {
    return softmax(heads(tanh(matmul(input, w) + bias) + other) * 0.3);
  });
  CHECK(steps_of(layer.program(x, residual)) ==
        std::vector<std::string>{"fused_gemm@native", "softmax@native"});
  const Array product = evaluate(runtime, matmul(x, w));
  CHECK(distance(values_of(runtime, layer(x, residual)),
                 values_of(runtime, softmax(heads(tanh(product + bias) + residual) * 0.3))) <
        1e-12);
}

TEST_CASE("work after a product's epilogue is left to be a reduction's prologue") {
  const auto spread = compile(runtime_on({"native"}), [](const Array& x, const Array& w) {
    const Array y = matmul(x, w) + 1;
    return sum(square(y - max(y, -1, true)), -1);
  });
  CHECK(steps_of(spread.program(ones({2, 5, 4}), ones({4, 6}))) ==
        std::vector<std::string>{"fused_gemm@native", "reduce@native", "reduce@native"});
}

TEST_CASE("joined images keep their channels last") {
  const auto joined = compile(runtime_on({"native"}), [](const Array& x) {
    const Array image = transpose(x, {0, 3, 1, 2});
    return sum(concatenate({image, image}, 1));
  });
  const Program program = joined.program(ones({1, 4, 5, 3}));
  CHECK_THAT(program.steps().back().operands,
             ContainsSubstring("[1,6,4,5] with strides [120,1,30,6]"));
}

TEST_CASE("a watcher sees each step, and a step has its operations' labels") {
  struct Recorder : StepWatcher {
    void before(const Step& step) override {
      seen.push_back(step.operands[0]->to_vector<float>()[0]);
    }
    void after(const Step& step) override {
      seen.push_back(step.operands.back()->to_vector<float>()[0]);
    }

    std::vector<float> seen;
  };
  const auto function = compile(runtime_on({"native"}), [](const Array& x) {
    const Label outer("outer");
    const Array doubled = [&] {
      const Label inner("inner");
      return x * 2;
    }();
    return doubled + 1;
  });
  const Array three = Array::from({1}, {3.0F});
  CHECK(function.program(three).steps()[0].labels == std::vector<std::string>{"inner", "outer"});
  Recorder recorder;
  function(three);
  CHECK(recorder.seen == std::vector<float>{3, 7});
}
