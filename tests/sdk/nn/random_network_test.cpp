// Seeded random networks, in training mode. Between them they have every layer.
#include "sdk/nn/fixtures.hpp"

using namespace graft;
using namespace graft::test;

namespace {

using Layers = std::vector<nn::Layer>;

/// Each takes any image, whatever its size, to one that is not empty.
Layers image_layers(std::int64_t count) {
  return {nn::conv(count, 3, {.padding = 1}),
          nn::conv(count, 2, {.stride = 2, .padding = 1, .dilation = 2}),
          nn::transposed_conv(count, 2, {.stride = {2, 1}}),
          nn::max_pool(2, {.padding = 1}),
          nn::average_pool(3, {.stride = 2, .padding = 1}),
          nn::lrn({.size = 3, .alpha = 0.5}),
          nn::sequence({nn::pad(1, 2, 0.5), nn::crop(2, 0)}),
          nn::batch_norm(),
          nn::inception({1, 1, count, 1, 1, 1}),
          nn::residual(nn::sequence({nn::conv(count, 3, {.padding = 1})}), nn::conv(count, 1))};
}

Layers sequence_layers(std::int64_t count) {
  return {nn::rnn(count),
          nn::lstm(count, {.layers = 2, .dropout = 0.2}),
          nn::gru(count, {.bidirectional = true}),
          nn::sequence({nn::dense(4), nn::residual(nn::attention(2, {.causal = true}))}),
          nn::attention(1, {.dropout = 0.2}),
          nn::sequence({nn::dense(4), nn::layer_norm()}),
          nn::transpose(),
          nn::concatenate({nn::dense(count), nn::identity()}, 2),
          nn::merge({nn::dense(count), nn::lstm(count)}, nn::Merging::product),
          nn::dropout(0.3)};
}

Layers activations() {
  return {nn::relu(),    nn::leaky_relu(0.1), nn::elu(),     nn::gelu(),        nn::tanh(),
          nn::sigmoid(), nn::sinusoid(2),     nn::softmax(), nn::log_softmax(), nn::identity()};
}

constexpr int kSeeds = 10;  // As long as each list.

/// From integers [3, 2, 3], through images and sequences. Each list gives the layer at the seed's
/// position, and a random one.
nn::Layer random_layers(int seed, DType dtype) {
  std::mt19937 random(seed);
  Layers layers{nn::embedding(7, 3, dtype)};
  const auto add_two = [&](Layers (*list)(std::int64_t)) {
    layers.push_back(list(2 + random() % 2).at(seed));
    layers.push_back(activations().at(list == image_layers ? seed : random() % kSeeds));
    layers.push_back(list(2 + random() % 2).at(random() % kSeeds));
  };
  add_two(image_layers);
  const nn::Layer in_time =
      nn::sequence({nn::flatten(), nn::dense(9), nn::tanh(), nn::reshape({3, 3})});
  const nn::Layer pooled =
      nn::sequence({seed % 2 == 0 ? nn::global_max_pool() : nn::global_average_pool(), nn::dense(3),
                    nn::reshape({1, 3})});
  layers.push_back(nn::concatenate({in_time, pooled}));
  add_two(sequence_layers);
  layers.push_back(seed % 2 == 0 ? nn::flatten() : nn::last_step());
  layers.push_back(nn::dense(4));
  return nn::sequence(layers);
}

Array tokens() {
  return Array::from<int>({3, 2, 3}, {0, 1, 2, 3, 4, 5, 6, 5, 3, 1, 2, 0, 4, 4, 6, 2, 0, 5});
}

auto loss_of(const nn::Network& network) {
  return [network](const std::vector<Array>& values) {
    return nn::cross_entropy(network.apply_in_training(values, tokens(), random::key(7)).output,
                             Array::from<int>({3}, {3, 0, 1}));
  };
}

/// In float32.
Doubles loss_and_gradients(const Runtime& runtime, int seed) {
  const nn::Network network(random_layers(seed, DType::f32), tokens(), seed);
  const auto function = compile(runtime, value_and_grad(loss_of(network)));
  return elements_of(detail::leaves_of(function(network.values())));
}

}  // namespace

TEST_CASE("random networks' gradients agree with finite differences, for each parameter") {
  const int seed = GENERATE(range(0, kSeeds));
  const Runtime runtime = runtime_on({"native"});
  const nn::Network network(random_layers(seed, DType::f64), tokens(), seed);
  const auto loss = compile(runtime, loss_of(network));
  const auto gradients = compile(runtime, grad(loss_of(network)))(network.values());
  std::mt19937 random(seed);
  for (std::size_t i = 0; i < gradients.size(); ++i) {
    if (network.variables()[i].role == nn::Role::buffer) continue;
    const Array direction = random_array(gradients[i].shape(), random);
    const auto moved = [&](double step) {
      std::vector<Array> values = network.values();
      values[i] = values[i] + Array::from({}, {step}) * direction;
      return loss(values).item<double>();
    };
    CAPTURE(seed, network.variables()[i].name, to_string(network));
    CHECK(values_of(runtime, sum(gradients[i] * direction))[0] ==
          Approx((moved(1e-6) - moved(-1e-6)) / 2e-6).epsilon(1e-5).margin(1e-8));
  }
}

TEST_CASE("random networks give one loss and gradient on every mix of backends") {
  const int seed = GENERATE(range(0, kSeeds));
  CAPTURE(seed);
  const Doubles expected = loss_and_gradients(runtime_on({"reference"}), seed);
  CHECK(distance(loss_and_gradients(runtime_on({"native"}), seed), expected) < 1e-5);
  CHECK(distance(loss_and_gradients(runtime_on({"async", "native"}), seed), expected) < 1e-5);
  CHECK(distance(loss_and_gradients(runtime_on({"subset"}), seed), expected) < 1e-5);
}

// A device compiles each of hundreds of kernels, so this runs only when asked for:
// GRAFT_BACKENDS=opencl test-nn [configured]
TEST_CASE("random networks agree with the reference on the configured backends", "[.configured]") {
  const int seed = GENERATE(range(0, kSeeds));
  CAPTURE(seed);
  CHECK(distance(loss_and_gradients(Runtime(), seed),
                 loss_and_gradients(runtime_on({"reference"}), seed)) < 1e-5);
}
