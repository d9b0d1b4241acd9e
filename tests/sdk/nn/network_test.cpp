#include <algorithm>

#include "sdk/nn/fixtures.hpp"

using namespace graft;
using namespace graft::test;

namespace {

nn::Layer small_cnn() {
  return nn::sequence({nn::conv(3, 3), nn::max_pool(2), relu, nn::flatten(),
                       nn::frozen(nn::dense(4)), nn::named("head", nn::dense(2))});
}

std::vector<std::string> names_of(const nn::Network& network, nn::Role role) {
  std::vector<std::string> names;
  for (const nn::Variable& variable : network.variables()) {
    if (variable.role == role) names.push_back(variable.name);
  }
  return names;
}

/// The output in training mode.
Array in_training(const nn::Layer& layer, const Array& x, std::uint64_t key = 0) {
  const nn::Network network(layer, x);
  return network.apply_in_training(network.values(), x, random::key(key)).output;
}

}  // namespace

TEST_CASE("parameters have PyTorch's initial ranges, and follow the seed") {
  const Array batch = zeros({1, 1, 8, 8});
  const auto filters = nn::Network(small_cnn(), batch, 7)["0.weight"].to_vector<float>();
  CHECK(std::ranges::max(filters) == Approx(0.27).margin(0.064));
  CHECK(std::ranges::min(filters) == Approx(-0.27).margin(0.064));
  CHECK(nn::Network(small_cnn(), batch, 7)["0.weight"].to_vector<float>() == filters);
  CHECK(nn::Network(small_cnn(), batch, 8)["0.weight"].to_vector<float>() != filters);

  const Runtime runtime = runtime_on({"native"});
  const auto largest = [&](const nn::Layer& layer, const Shape& shape, const std::string& name) {
    return values_of(runtime, norm_inf(nn::Network(layer, zeros(shape))[name]))[0];
  };
  CHECK(largest(nn::lstm(25), {1, 1, 4}, "weight_ih_l0") == Approx(0.2).epsilon(0.02));
  CHECK(largest(nn::transposed_conv(4, 2), {1, 30, 1, 1}, "weight") == Approx(0.25).epsilon(0.02));
  CHECK(largest(nn::attention(2), {1, 1, 24}, "in_proj_weight") == Approx(0.25).epsilon(0.02));
  const Array table = nn::Network(nn::embedding(100, 100), zeros({1}, DType::i32))["weight"];
  CHECK(values_of(runtime, var(table))[0] == Approx(1).epsilon(0.05));
}

TEST_CASE("an input that does not fit names the innermost layer and its shape") {
  CHECK_THROWS_WITH(nn::Network(nn::sequence({nn::identity(), small_cnn()}), zeros({1, 1, 3, 3})),
                    Catch::Matchers::StartsWith("layer 1.1 (max_pool), given float32 [1,3,1,1]: "
                                                "max_pool: the window must fit"));
  CHECK_THROWS_WITH(nn::Network(nn::residual(nn::dense(1)), zeros({2, 3})),
                    ContainsSubstring("give float32 [2,3] and float32 [2,1]"));
  CHECK_THROWS_WITH(nn::Network(nn::dense(1), zeros({2, 3}, DType::u8)),
                    ContainsSubstring("cast first"));
  for (const nn::Layer& layer :
       {nn::crop(2), nn::attention(3), nn::conv(2, 1, {.groups = 2}), nn::reshape({5}), nn::lstm(0),
        nn::embedding(2, 2), nn::merge({})}) {
    CHECK_THROWS_AS(nn::Network(layer, zeros({2, 3, 4})), ShapeError);
  }
  nn::Network network(small_cnn(), zeros({1, 1, 8, 8}));
  CHECK(network(zeros({5, 1, 8, 8})).shape() == Shape{5, 2});
  CHECK(network(zeros({0, 1, 8, 8})).shape() == Shape{0, 2});
  CHECK_THROWS_WITH(network(zeros({5, 1, 12, 12})),
                    ContainsSubstring("4.weight is float32 [4,27], not float32 [4,75]"));
  CHECK_THROWS_AS(network.set("0.bias", zeros({1})), ShapeError);
  CHECK_THROWS_WITH(network["0.bais"], ContainsSubstring("no variable 0.bais"));
}

TEST_CASE("the summary has each layer's output and parameters") {
  CHECK(to_string(nn::Network(small_cnn(), zeros({9, 1, 8, 8}))) ==
        "Layer  Kind      Output         Parameters\n"
        "       input     [batch,1,8,8]\n"
        "0      conv      [batch,3,6,6]          30\n"
        "1      max_pool  [batch,3,3,3]\n"
        "2      function  [batch,3,3,3]\n"
        "3      flatten   [batch,27]\n"
        "4      dense     [batch,4]             112\n"
        "head   dense     [batch,2]              10\n"
        "152 parameters, of which 112 are frozen\n");
}

TEST_CASE("a network inside another keeps its values and what is frozen") {
  const Array x = ones({2, 1, 8, 8});
  nn::Network inner(small_cnn(), x, 3);
  inner.freeze("0.bias");
  nn::Network outer(nn::sequence({nn::identity(), inner}), x, 4);
  const Runtime runtime = runtime_on({"reference"});
  CHECK(values_of(runtime, outer(x)) == values_of(runtime, inner(x)));
  CHECK(names_of(outer, nn::Role::frozen) ==
        std::vector<std::string>{"1.0.bias", "1.4.weight", "1.4.bias"});
  outer.unfreeze("1.4");
  CHECK(names_of(outer, nn::Role::frozen) == std::vector<std::string>{"1.0.bias"});
  CHECK_THROWS_WITH(outer.freeze("1.h"), ContainsSubstring("no parameter in 1.h"));
  CHECK(names_of(nn::Network(nn::frozen(inner), x), nn::Role::trained).empty());
}

TEST_CASE("layers of one name share their parameters") {
  const nn::Layer gain = nn::named("twice", [](const Array& x, const nn::Scope& scope) {
    return x * scope.parameter("gain", x.dtype(), {}, nn::Initial::constant(3));
  });
  const nn::Network network(nn::sequence({gain, gain}), ones({1}));
  const auto gradient =
      grad([&](const std::vector<Array>& values) { return sum(network.apply(values, ones({1}))); });
  REQUIRE(network.variables().size() == 1);
  CHECK(values_of(runtime_on({"reference"}), gradient(network.values())[0]) == Doubles{6});
}

TEST_CASE("dropout zeroes its share, keeps the mean, and differs by key and by layer") {
  const Runtime runtime = runtime_on({"native"});
  const Array x = ones({100, 100});
  const Doubles y = values_of(runtime, in_training(nn::dropout(0.2), x));
  CHECK(static_cast<double>(std::ranges::count(y, 0)) == Approx(2000).margin(150));
  CHECK(std::ranges::count(y, 0) + std::ranges::count(y, 1.25) == 10000);
  CHECK(values_of(runtime, in_training(nn::dropout(0.2), x, 1)) != y);
  const Doubles twice =
      values_of(runtime, in_training(nn::sequence({nn::dropout(), nn::dropout()}), x));
  CHECK(static_cast<double>(std::ranges::count(twice, 4)) == Approx(2500).margin(150));
  CHECK(values_of(runtime, in_training(nn::dropout(1), x)) == Doubles(10000, 0));
  CHECK_THROWS_WITH(nn::dropout(50), ContainsSubstring("from 0 to 1"));

  const nn::Layer noise = [](const Array& like, const nn::Scope& scope) {
    return scope.normal(like.shape());
  };
  CHECK(values_of(runtime, mean(square(in_training(noise, x))))[0] == Approx(1).epsilon(0.05));
}

TEST_CASE("normalisation is accurate in float32 far from zero") {
  const Runtime runtime = runtime_on({"native"});
  const Array x = evaluate(runtime, 1e4 + random::normal(random::key(1), {64, 64}));
  for (const nn::Layer& layer : {nn::batch_norm(), nn::layer_norm()}) {
    CHECK(distance(values_of(runtime, in_training(layer, x)),
                   values_of(runtime, in_training(layer, cast(x, DType::f64)))) < 1e-3);
  }
}

TEST_CASE("an index out of range gives NaN, and a query that sees nothing gives none") {
  const Runtime runtime = runtime_on({"native"});
  const Array indices = Array::from<int>({3}, {-1, 2, 3});
  const Array rows = nn::Network(nn::embedding(3, 1), indices)(indices);
  CHECK(values_of(runtime, isnan(rows)) == Doubles{1, 0, 1});

  const nn::Layer blind = [](const Array& x, const nn::Scope& scope) {
    return nn::attend(x, {x, zeros({}, DType::boolean)}, scope, 1);
  };
  const auto total = [&](const Array& x) { return sum(in_training(blind, x)); };
  CHECK(values_of(runtime, grad(total)(ones({1, 2, 2}))) == Doubles(4, 0));
}

TEST_CASE("stepping gives the outputs of the whole sequence") {
  const Runtime runtime = runtime_on({"native"});
  std::mt19937 random(1);
  const Array x = random_array({2, 5, 3}, random);
  const nn::Network network(nn::sequence({nn::lstm(4, {.layers = 2, .dropout = 0.5}), nn::dense(3),
                                          nn::residual(nn::gru(3)), nn::rnn(2)}),
                            x);
  const Doubles whole = values_of(runtime, network(x));
  nn::Stepper stepper(runtime, network);
  std::vector<Array> parts{stepper.feed(slice(x, 1, {0, 2}))};
  for (std::int64_t time = 2; time < 5; ++time) {
    parts.push_back(expand_dims(stepper.step(squeeze(slice(x, 1, {time, time + 1}), 1)), 1));
  }
  CHECK(distance(values_of(runtime, concatenate(parts, 1)), whole) < 1e-12);
  CHECK_THROWS_WITH(stepper.feed(slice(x, 0, {0, 1})), ContainsSubstring("reset the stepper"));
  stepper.reset();
  CHECK(distance(values_of(runtime, stepper.feed(x)), whole) < 1e-12);

  for (const nn::Layer& layer : {nn::gru(2, {.bidirectional = true}), nn::attention(1)}) {
    CHECK_THROWS_WITH(nn::Stepper(runtime, nn::Network(layer, x)).feed(x),
                      ContainsSubstring("cannot be stepped"));
  }
}
