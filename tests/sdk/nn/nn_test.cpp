#include <algorithm>
#include <graft/nn.hpp>
#include <numeric>

#include "sdk/graph/fixtures.hpp"

using namespace graft;
using namespace graft::test;

namespace {

nn::Layer small_cnn() {
  return nn::sequence(
      {nn::conv(3, 3), nn::max_pool(2), relu, nn::flatten(), nn::dense(4), sigmoid, nn::dense(2)});
}

/// Whether the upper half of a noise image is brighter than the lower.
nn::Dataset brighter_half(std::int64_t count) {
  std::mt19937 random(1);
  std::vector<float> pixels;
  std::vector<std::uint8_t> labels;
  for (std::int64_t i = 0; i < count; ++i) {
    labels.push_back(random() % 2);
    for (int pixel = 0; pixel < 64; ++pixel) {
      pixels.push_back(
          std::uniform_real_distribution(0.0F, pixel / 32 == labels.back() ? 1.0F : 0.3F)(random));
    }
  }
  return {Tensor::from<float>({count, 1, 8, 8}, pixels),
          Tensor::from<std::uint8_t>({count}, labels)};
}

}  // namespace

TEST_CASE("parameters have PyTorch's names, shapes and ranges, and follow the seed") {
  const Array batch = zeros({1, 1, 8, 8});
  const nn::Network network(small_cnn(), batch, 7);
  CHECK(network.names() ==
        std::vector<std::string>{"0.weight", "0.bias", "4.weight", "4.bias", "6.weight", "6.bias"});
  CHECK(network.parameters()[0].shape() == Shape{3, 1, 3, 3});
  CHECK(network.parameters()[2].shape() == Shape{4, 27});
  const auto filters = network.parameters()[0].to_vector<float>();
  CHECK(std::ranges::max(filters) == Approx(0.27).margin(0.064));
  CHECK(std::ranges::min(filters) == Approx(-0.27).margin(0.064));
  CHECK(nn::Network(small_cnn(), batch, 7).parameters()[0].to_vector<float>() == filters);
  CHECK(nn::Network(small_cnn(), batch, 8).parameters()[0].to_vector<float>() != filters);
}

TEST_CASE("an input that does not fit names the layer") {
  CHECK_THROWS_WITH(
      nn::Network(small_cnn(), zeros({1, 1, 3, 3})),
      ContainsSubstring("layer 1, given float32 [1,3,1,1]: max_pool: the window must fit"));
  nn::Network network(small_cnn(), zeros({1, 1, 8, 8}));
  CHECK(network(zeros({5, 1, 8, 8})).shape() == Shape{5, 2});
  CHECK_THROWS_WITH(network(zeros({5, 1, 12, 12})),
                    ContainsSubstring("4.weight is float32 [4,27], but float32 [4,75]"));
  CHECK_THROWS_AS(network.set_parameters(std::vector(6, zeros({1}))), ShapeError);
}

TEST_CASE("cross-entropy is stable, and NaN for a label that is no class") {
  const Runtime runtime = runtime_on({"reference"});
  const Array logits = Array::from<double>({2, 2}, {0, std::log(3.0), 1000, -INFINITY});
  const auto loss = [&](int second) {
    return values_of(runtime, nn::cross_entropy(logits, Array::from<int>({2}, {0, second})))[0];
  };
  CHECK(loss(0) == Approx(std::log(2.0)));
  CHECK(std::isnan(loss(2)));
  CHECK(std::isnan(loss(-1)));
  CHECK_THROWS_AS(nn::cross_entropy(logits, zeros({2})), ShapeError);
}

TEST_CASE("Adam takes the steps of its published algorithm") {
  const nn::Layer gain = [](const Array& x, const nn::Scope& scope) {
    return x * scope.parameter("gain", x.dtype(), {}, {2, 2});
  };
  const nn::Batch batch{full({1}, 3, DType::f64), ones({1}, DType::f64)};
  nn::Trainer trainer(
      runtime_on({"reference"}), nn::Network(gain, batch.inputs),
      [](const Array& y, const Array& target) { return sum(square(y - target)); },
      nn::adam({.learning_rate = 0.1, .epsilon = 0.5}));
  double w = 2;
  double m = 0;
  double v = 0;
  for (int t = 1; t <= 3; ++t) {
    CHECK(trainer.step(batch) == Approx((3 * w - 1) * (3 * w - 1)).epsilon(1e-12));
    const double g = 6 * (3 * w - 1);
    m = 0.9 * m + 0.1 * g;
    v = 0.999 * v + 0.001 * g * g;
    w -= 0.1 * m / (1 - std::pow(0.9, t)) / (std::sqrt(v / (1 - std::pow(0.999, t))) + 0.5);
    CHECK(trainer.network().parameters()[0].item<double>() == Approx(w).epsilon(1e-12));
  }
}

TEST_CASE("a shuffled pass has each example once, with its own target") {
  std::vector<int> numbers(10);
  std::iota(numbers.begin(), numbers.end(), 0);
  const nn::Dataset data(Tensor::from<int>({10, 1}, numbers), Tensor::from<int>({10}, numbers));
  std::vector<int> seen;
  for (const nn::Batch& batch : data.shuffled(4, 1)) {
    CHECK(batch.inputs.to_vector<int>() == batch.targets.to_vector<int>());
    std::ranges::copy(batch.targets.to_vector<int>(), std::back_inserter(seen));
  }
  CHECK(seen != numbers);
  CHECK(std::ranges::is_permutation(seen, numbers));
  CHECK(data.batches(4)[2].targets.to_vector<int>() == std::vector{8, 9});
  CHECK_THROWS_AS(nn::Dataset(data.inputs().tensor(), Tensor::zeros(DType::u8, {9})), ShapeError);
}

TEST_CASE("a CNN learns, along one loss curve on every mix of backends") {
  const nn::Dataset data = brighter_half(100);
  const auto curve_on = [&](const std::vector<std::string>& backends) {
    const Runtime runtime = runtime_on(backends);
    nn::Trainer trainer(runtime, nn::Network(small_cnn(), data.inputs()), nn::cross_entropy,
                        nn::adam({.learning_rate = 0.02}));
    CHECK(nn::accuracy(runtime, trainer.network(), data) < 0.7);
    Doubles losses;
    for (int epoch = 0; epoch < 4; ++epoch) {
      for (const nn::Batch& batch : data.shuffled(16, epoch)) {
        losses.push_back(trainer.step(batch));
      }
    }
    CHECK(nn::accuracy(runtime, trainer.network(), data) > 0.95);
    return losses;
  };
  const Doubles expected = curve_on({"reference"});
  CHECK(distance(curve_on({"native"}), expected) < 1e-4);
  CHECK(distance(curve_on({"async", "native"}), expected) < 1e-4);
  CHECK(distance(curve_on({"subset"}), expected) < 1e-4);
}

TEST_CASE("partial backends get their part of a training step, and nothing else") {
  const nn::Batch batch = brighter_half(8).batches(8)[0];
  const auto steps_on = [&](const Runtime& runtime) {
    std::map<std::string, int> counts;
    const nn::Trainer trainer(runtime, nn::Network(small_cnn(), batch.inputs), nn::cross_entropy,
                              nn::adam());
    for (const std::string& step : steps_of(trainer.program(batch))) {
      ++counts[step];
      ++counts[step.substr(step.find('@'))];
    }
    return counts;
  };
  auto steps = steps_on(runtime_on({"subset", "native"}, "sigmoid"));
  CHECK(steps["sigmoid@subset"] == 1);
  CHECK(steps["@subset"] == 1);

  // Each dense layer is three products. The convolution is two, as the images need no gradient.
  Config config = runtime_on({"async", "native"}).report().config;
  steps = steps_on(Runtime(config));
  CHECK(steps["gemm@async"] == 6);
  CHECK(steps["gemm@native"] + steps["fused_gemm@native"] == 0);
  config.lower = {"convolution"};
  steps = steps_on(Runtime(config));
  CHECK(steps["gemm@async"] == 8);
  CHECK(steps["convolution_filter_gradient@native"] == 0);
}

TEST_CASE("a loss that is not finite stops training and keeps the parameters") {
  const nn::Batch bad{ones({1, 2}), Array::from<int>({1}, {5})};
  nn::Trainer trainer(runtime_on({"reference"}), nn::Network(nn::dense(2), bad.inputs),
                      nn::cross_entropy, nn::adam());
  const auto before = trainer.network().parameters()[0].to_vector<float>();
  CHECK_THROWS_WITH(trainer.step(bad),
                    ContainsSubstring("at step 1") && ContainsSubstring("label"));
  CHECK(trainer.network().parameters()[0].to_vector<float>() == before);
}
