#include <algorithm>
#include <numeric>

#include "sdk/nn/fixtures.hpp"

using namespace graft;
using namespace graft::test;

namespace {

nn::Layer small_cnn() {
  return nn::sequence({nn::conv(3, 3), nn::max_pool(2), nn::relu(), nn::flatten(), nn::dense(4),
                       nn::sigmoid(), nn::dense(2)});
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

TEST_CASE("cross-entropy is stable, and NaN for a label that is no class") {
  const Runtime runtime = runtime_on({"reference"});
  const Array logits = Array::from<double>({2, 2}, {0, std::log(3.0), 1000, -INFINITY});
  const auto loss = [&](int second) {
    return values_of(runtime, nn::cross_entropy(logits, Array::from<int>({2}, {0, second})))[0];
  };
  CHECK(loss(0) == Approx(std::log(2.0)));
  CHECK(std::isnan(loss(2)));
  CHECK(std::isnan(loss(-1)));
  for (const Array& misfit : {zeros({2}), zeros({2, 1}, DType::i32)}) {
    CHECK_THROWS_WITH(
        nn::cross_entropy(logits, misfit),
        ContainsSubstring("cross_entropy") && ContainsSubstring("integer labels [2]"));
  }
}

TEST_CASE("one output is not taken for one class, which would always be right") {
  const Array outputs = Array::from<float>({2, 1}, {-3, 3});
  const Array labels = Array::from<int>({2}, {0, 1});
  const auto remedy = ContainsSubstring("binary_cross_entropy_with_logits");
  CHECK_THROWS_WITH(nn::cross_entropy(outputs, ones({2, 1})), remedy);
  CHECK_THROWS_WITH(nn::negative_log_likelihood(outputs, labels), remedy);
  CHECK_THROWS_WITH(
      nn::accuracy(runtime_on({"native"}), nn::Network(nn::identity(), outputs), {outputs, labels}),
      remedy);
}

TEST_CASE("accuracy takes either form of target, and counts neither NaN nor a stray label") {
  const Array outputs = Array::from<float>({4, 2}, {2, 1, 0, 3, 5, 4, NAN, NAN});
  const auto accuracy = [&](const Array& targets) {
    return nn::accuracy(runtime_on({"native"}), nn::Network(nn::identity(), outputs),
                        {outputs, targets}, 3);
  };
  CHECK(accuracy(Array::from<int>({4}, {0, 1, 1, 0})) == 0.5);
  CHECK(accuracy(Array::from<float>({4, 2}, {1, 0, 0.25, 0.75, 1, 0, 1, 0})) == 0.75);
  for (const int stray : {-1, 2}) {
    CHECK_THROWS_WITH(accuracy(Array::from<int>({4}, {0, 1, 1, stray})),
                      ContainsSubstring("from 0 to 1"));
  }
}

TEST_CASE("the binary losses are finite at certainty, and NaN outside 0 to 1") {
  const Runtime runtime = runtime_on({"native"});
  const Array certain = Array::from<float>({4, 1}, {0, 1, 1e-42F, 1});
  const Array targets = Array::from<std::uint8_t>({4}, {0, 1, 1, 0});
  const auto [value, gradient] = value_and_grad(nn::binary_cross_entropy)(certain, targets);
  CHECK(values_of(runtime, value) == Doubles{50});
  CHECK(values_of(runtime, all(isfinite(gradient))) == Doubles{1});
  CHECK(std::isnan(values_of(runtime, nn::binary_cross_entropy(certain * 2, targets))[0]));
  CHECK(std::isnan(
      values_of(runtime, nn::binary_cross_entropy_with_logits(certain, targets * 2))[0]));
}

TEST_CASE("targets never broadcast against outputs") {
  const Array column = Array::from<float>({2, 1}, {1, 2});
  CHECK(values_of(runtime_on({"native"}), nn::squared_error(column, squeeze(column, 1))) ==
        Doubles{0});
  CHECK_THROWS_AS(nn::squared_error(ones({2, 2}), column), ShapeError);
}

TEST_CASE("a shuffled pass has each example once, with its own target") {
  std::vector<int> numbers(10);
  std::ranges::iota(numbers, 0);
  const nn::Dataset data(Tensor::from<int>({10, 1}, numbers), Tensor::from<int>({10}, numbers));
  std::vector<int> seen;
  for (const nn::Batch& batch : data.shuffled(4, 1)) {
    CHECK(batch.inputs.to_vector<int>() == batch.targets.to_vector<int>());
    std::ranges::copy(batch.targets.to_vector<int>(), std::back_inserter(seen));
  }
  CHECK(seen != numbers);
  CHECK(std::ranges::is_permutation(seen, numbers));
  CHECK(data.batches(4)[2].targets.to_vector<int>() == std::vector{8, 9});
  CHECK(data.part(7, 9).batches(4)[0].inputs.to_vector<int>() == std::vector{7, 8});
  CHECK_THROWS_AS(data.part(7, 11), ShapeError);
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

TEST_CASE("an epoch has every example, a short last batch, and an order of its own") {
  // A buffer that spells out the examples as they come.
  const nn::Layer spelling = [](const Array& x, const nn::Scope& scope) {
    Array digits = scope.buffer("digits", x.dtype(), {}, {});
    for (const Array& digit : split(x, x.extent(0))) {
      digits = digits * 10 + reshape(digit, {});
    }
    scope.update("digits", digits);
    return x;
  };
  const nn::Dataset data(Tensor::from<double>({7}, {1, 2, 3, 4, 5, 6, 7}),
                         Tensor::zeros(DType::f64, {7}));
  nn::Trainer trainer(runtime_on({"native"}), nn::Network(spelling, data.inputs()),
                      nn::squared_error, nn::sgd());
  const nn::EpochReport report = trainer.train(data, {.batch_size = 3});
  CHECK(report.examples == 7);
  CHECK(report.loss == Approx(20));
  CHECK(trainer.train(data, {.batch_size = 3, .steps = 1}).examples == 3);
  CHECK_THROWS_WITH(trainer.train(data.part(0, 6)), ContainsSubstring("an epoch of 7 examples"));
  CHECK(trainer.train(data, {.batch_size = 2}).examples == 4);
  CHECK(trainer.position().epochs == 2);
  const std::string digits =
      std::to_string(std::llround(trainer.network()["digits"].item<double>()));
  CHECK(std::ranges::is_permutation(digits.substr(0, 7), std::string("1234567")));
  CHECK(std::ranges::is_permutation(digits.substr(7), digits.substr(0, 7)));
  CHECK(digits.substr(7) != digits.substr(0, 7));
}

TEST_CASE("what an optimiser remembers never decays to a subnormal number") {
  const nn::Optimizer optimizer =
      GENERATE(nn::adam({.beta1 = 0.6, .beta2 = 0.6}), nn::sgd({.momentum = 0.6}));
  const nn::Network network(nn::dense(1, {.bias = false}), ones({1, 1}));
  nn::Trainer trainer(runtime_on({"native"}), network, nn::squared_error, optimizer);
  trainer.step({ones({1, 1}), full({1}, 5)});
  for (int step = 0; step < 250; ++step) {
    trainer.step({zeros({1, 1}), zeros({1})});
  }
  const nn::TrainingState state = trainer.state();
  for (const Array& remembered : state.variables[0].memory) {
    CHECK(std::abs(remembered.item<float>()) < 1e-27);
    CHECK(std::fpclassify(remembered.item<float>()) != FP_SUBNORMAL);
  }
}

TEST_CASE("each parameter and its moments are updated in one pass, where they lie") {
  const Array x = ones({GENERATE(1, 2), 3, 4});
  const nn::Network network(
      nn::sequence({nn::rnn(5, {.bias = false}), nn::last_step(), nn::dense(2, {.bias = false})}),
      x);
  const nn::Trainer trainer(runtime_on({"native"}), network, nn::squared_error, nn::adam());
  const Program program = trainer.program({x, ones({x.extent(0), 2})});
  std::vector<std::int64_t> selects;
  for (const StepInfo& step : program.steps()) {
    if (!std::ranges::contains(step.operations, "sqrt")) continue;
    selects.push_back(std::ranges::count(step.operations, "where"));
    CHECK_THAT(step.operands, !ContainsSubstring("strides [1,5]"));
  }
  CHECK(selects == std::vector<std::int64_t>{3, 3, 3});
}

TEST_CASE("a schedule causes no recompile") {
  int traces = 0;
  const auto counting = [&](const Array& y, const Array& targets) {
    ++traces;
    return nn::cross_entropy(y, targets);
  };
  nn::Trainer trainer(runtime_on({"native"}), nn::Network(noisy_layers(), waves(1).inputs()),
                      counting, nn::adamw(), {.schedule = nn::warm_up(3, nn::cosine_decay(4))});
  trainer.train(waves(20), {.batch_size = 2});
  CHECK(traces == 1);

  const nn::Schedule schedule = nn::warm_up(2, nn::step_decay(1, 0.25));
  CHECK(Doubles{schedule(0), schedule(1), schedule(2), schedule(3)} == Doubles{0.5, 1, 1, 0.25});
  CHECK(nn::cosine_decay(4, 0.5)(100) == 0.5);
}

TEST_CASE("forward, backward and update make the step that one program does") {
  const Runtime runtime = runtime_on({"native"});
  nn::Trainer whole = noisy_trainer(runtime);
  nn::Trainer apart = noisy_trainer(runtime);
  for (const nn::Batch& batch : waves(10).batches(4)) {
    whole.step(batch);
    const nn::Forward pass = apart.forward(batch.inputs);
    const Array gradient = grad(nn::cross_entropy)(pass.outputs, batch.targets);
    CHECK_THROWS_AS(apart.backward(pass, sum(gradient)), ShapeError);
    apart.update(apart.backward(pass, gradient));
    CHECK_THROWS_WITH(apart.backward(pass, gradient), ContainsSubstring("call forward again"));
  }
  CHECK(distance(state_of(apart), state_of(whole)) < 1e-12);
  CHECK_THROWS_WITH(apart.update({}), ContainsSubstring("a gradient for 0.weight"));
}

TEST_CASE("training leaves frozen parameters, and copies of the network, as they were") {
  nn::Network network(noisy_layers(), waves(1).inputs());
  network.freeze("0");
  const Doubles before = elements_of(network.values());
  nn::Trainer trainer(runtime_on({"native"}), network, nn::cross_entropy, nn::adamw());
  trainer.train(waves(8), {.batch_size = 4});
  const nn::Network early = trainer.network();
  const Doubles then = elements_of(early.values());
  trainer.train(waves(8), {.batch_size = 4});
  CHECK(elements_of(network.values()) == before);
  CHECK(elements_of(early.values()) == then);
  for (const auto& [name, role, value] : early.variables()) {
    CHECK((elements_of({trainer.network()[name]}) == elements_of({value})) == (name == "0.weight"));
  }
}

TEST_CASE("a last batch of one leaves batch norm's statistics alone") {
  nn::Trainer trainer = noisy_trainer(runtime_on({"native"}));
  CHECK(std::isfinite(trainer.step(waves(1).batches(1)[0])));
  CHECK(trainer.network()["1.running_var"].to_vector<double>() == Doubles(4, 1));
}

TEST_CASE("a loss or gradient that is not finite stops training and changes nothing") {
  nn::Trainer trainer = noisy_trainer(runtime_on({"native"}));
  const nn::Batch batch = waves(2).batches(2)[0];
  trainer.step(batch);
  const Doubles before = state_of(trainer);
  CHECK_THROWS_WITH(trainer.step({batch.inputs, batch.targets + 5}),
                    ContainsSubstring("at step 2") && ContainsSubstring("label"));
  CHECK_THROWS_WITH(trainer.step({batch.inputs / 0, batch.targets}),
                    ContainsSubstring("at step 2"));
  CHECK_THROWS_AS(trainer.step({ones({2, 9}), batch.targets}), ShapeError);
  CHECK_THROWS_AS(trainer.step({ones({0, 5}, DType::f64), batch.targets}), ShapeError);
  CHECK(state_of(trainer) == before);

  const nn::Forward pass = trainer.forward(batch.inputs);
  const Doubles after_forward = state_of(trainer);
  CHECK_THROWS_WITH(trainer.update(trainer.backward(pass, pass.outputs / 0)),
                    ContainsSubstring("a gradient is not finite"));
  CHECK(state_of(trainer) == after_forward);
  CHECK(trainer.position().steps == 1);
}

TEST_CASE("a bad gradient beside a good loss stops training and changes nothing") {
  // An outer product, a product that is larger than its factors, and one that is smaller.
  const std::int64_t count = GENERATE(1, 2, 16);
  const nn::TrainerOptions options =
      GENERATE(nn::TrainerOptions{}, nn::TrainerOptions{.clip_value = 1},
               nn::TrainerOptions{.clip_norm = 1});
  const nn::Network network(nn::sequence({nn::dense(8), nn::tanh()}), zeros({1, 8}));
  nn::Trainer trainer(runtime_on({"native"}), network, nn::squared_error, nn::adam(), options);
  const Array inputs = ones({count, 8});
  trainer.step({inputs, inputs});
  const Doubles before = state_of(trainer);
  CHECK_THROWS_WITH(trainer.step({where(arange(8) == 3, INFINITY, inputs), inputs}),
                    ContainsSubstring("a gradient") && ContainsSubstring("at step 2"));
  CHECK(state_of(trainer) == before);
  trainer.step({inputs, inputs});
  CHECK(trainer.position().steps == 2);
}

TEST_CASE("a gradient whose square overflows needs clipping") {
  const nn::Batch batch{full({1, 8}, 1e25), zeros({1, 8})};
  const auto step = [&](const nn::TrainerOptions& options) {
    const auto loss = [](const Array& outputs, const Array& /*targets*/) { return mean(outputs); };
    nn::Trainer trainer(runtime_on({"native"}), nn::Network(nn::dense(8), batch.inputs), loss,
                        nn::adam(), options);
    trainer.step(batch);
    return std::ranges::all_of(state_of(trainer), [](double x) { return std::isfinite(x); });
  };
  CHECK_THROWS_WITH(step({}), ContainsSubstring("about to overflow"));
  CHECK(step({.clip_value = 1}));
  CHECK(step({.clip_norm = 1}));
}

TEST_CASE("checking a step's gradients stores none of a dense layer's") {
  const std::int64_t count = GENERATE(1, 4);
  const nn::Batch batch{ones({count, 256}), ones({count, 256})};
  const nn::Trainer trainer(runtime_on({"native"}), nn::Network(nn::dense(256), batch.inputs),
                            nn::squared_error, nn::sgd());
  CHECK(trainer.program(batch).arena_bytes() < sizeof(float) * 256 * 256);
}

TEST_CASE("a forward pass or a step keeps no statistics that are not finite") {
  const nn::Network network(nn::batch_norm(), zeros({2, 1}));
  nn::Trainer trainer(runtime_on({"native"}), network, nn::squared_error, nn::adam());
  const Doubles before = state_of(trainer);
  trainer.forward(Array::from<float>({2, 1}, {1, NAN}));
  // The variance overflows, which makes the outputs and the loss finite.
  CHECK_THROWS_WITH(trainer.step({Array::from<float>({2, 1}, {3e19F, -3e19F}), zeros({2, 1})}),
                    ContainsSubstring("running statistic"));
  CHECK(state_of(trainer) == before);
}

TEST_CASE("nested residuals each have a shortcut of their own") {
  const nn::Layer inner = nn::residual(nn::dense(4), nn::dense(4));
  CHECK(nn::Network(nn::residual(inner, nn::dense(4)), zeros({1, 4})).variables().size() == 6);
}
