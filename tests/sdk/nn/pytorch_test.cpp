// Against what PyTorch gave in float64. record_pytorch.py has its side of each case.
#include "sdk/nn/fixtures.hpp"

using namespace graft;
using namespace graft::test;

namespace {

Array across(const Array& x, const nn::Scope& scope) {
  const Array visible = Array::from<bool>({2, 1, 1, 2}, {true, false, true, true});
  return nn::attend(x, {slice(x, 1, {.start = 1}), visible}, scope, 2);
}

std::map<std::string, nn::Layer> layer_cases() {
  const std::vector<nn::Layer> curves{nn::sigmoid(), nn::tanh()};
  return {
      {"dense", nn::dense(2)},
      {"dense_unbiased", nn::dense(2, {.bias = false})},
      {"conv_1d", nn::conv(2, 2, {.bias = false})},
      {"conv_2d",
       nn::conv(2, {3, 2}, {.stride = {2, 1}, .padding = 1, .dilation = {1, 2}, .groups = 2})},
      {"conv_3d", nn::conv(2, 2)},
      {"transposed_conv", nn::transposed_conv(2, 3, {.stride = 2, .padding = 1, .groups = 2}, 1)},
      {"max_pool", nn::max_pool(3, {.stride = 2, .padding = 1})},
      {"average_pool", nn::average_pool(3, {.stride = 2, .padding = 1})},
      {"average_pool_inside", nn::average_pool(3, {.stride = 1, .padding = 1}, false)},
      {"global_max_pool", nn::global_max_pool()},
      {"global_average_pool", nn::global_average_pool()},
      {"lrn", nn::lrn({.size = 3, .alpha = 0.5, .beta = 0.6, .bias = 2})},
      {"pad", nn::pad({1, 0}, {2, 1}, 0.5)},
      {"crop", nn::crop({1, 0}, {2, 1})},
      {"reshape", nn::reshape({6, -1})},
      {"flatten", nn::flatten()},
      {"transpose", nn::transpose()},
      {"identity", nn::identity()},
      {"relu", nn::relu()},
      {"leaky_relu", nn::leaky_relu(0.2)},
      {"elu", nn::elu(0.7)},
      {"gelu", nn::gelu()},
      {"tanh", nn::tanh()},
      {"sigmoid", nn::sigmoid()},
      {"sinusoid", nn::sinusoid(3)},
      {"softmax", nn::softmax(1)},
      {"log_softmax", nn::log_softmax()},
      {"dropout_evaluating", nn::evaluating(nn::dropout())},
      {"batch_norm_1d", nn::batch_norm({.affine = false})},
      {"batch_norm_2d", nn::batch_norm({.epsilon = 1e-2, .momentum = 0.3})},
      {"layer_norm", nn::layer_norm()},
      {"layer_norm_2", nn::layer_norm({.axes = 2, .epsilon = 1e-2})},
      {"embedding", nn::embedding(4, 2, DType::f64)},
      {"attention", nn::attention(2)},
      {"attention_causal", nn::attention(2, {.causal = true, .bias = false})},
      {"attention_across", across},
      {"rnn", nn::rnn(3)},
      {"rnn_relu", nn::rnn(3, {.bias = false}, nn::Nonlinearity::relu)},
      {"lstm", nn::lstm(3)},
      {"lstm_deep", nn::lstm(3, {.layers = 2, .bidirectional = true})},
      {"gru", nn::gru(3)},
      {"gru_bidirectional", nn::gru(3, {.bidirectional = true})},
      {"mixed", nn::sequence({nn::dense(2), nn::gru(3), nn::last_step(),
                              nn::sequence({nn::named("head", nn::dense(2))})})},
      {"concatenate", nn::concatenate({nn::dense(2), nn::tanh()})},
      {"merge_sum", nn::merge({nn::dense(5), nn::tanh()})},
      {"merge_mean", nn::merge(curves, nn::Merging::mean)},
      {"merge_product", nn::merge(curves, nn::Merging::product)},
      {"merge_max", nn::merge(curves, nn::Merging::max)},
      {"residual", nn::residual(nn::dense(5))},
      {"residual_shortcut", nn::residual(nn::sequence({nn::dense(2)}), nn::dense(2))},
      {"inception", nn::inception({1, 2, 1, 1, 2, 1})},
  };
}

/// One case's arrays in a fixture.
struct Case {
  const io::TensorFile& file;
  std::string name;

  Array operator[](const std::string& key) const {
    return Array(file.tensors.at(name + "." + key));
  }

  void check(const Array& actual, const std::string& key) const {
    CAPTURE(name, key);
    CHECK(actual.shape() == (*this)[key].shape());
    CHECK(distance(elements_of({actual}), elements_of({(*this)[key]})) < 1e-11);
  }
};

template <class Cases>
void check_that_none_is_left_out(const io::TensorFile& file, const Cases& cases) {
  for (const auto& [key, tensor] : file.tensors) {
    REQUIRE(cases.contains(key.substr(0, key.find('.'))));
  }
}

}  // namespace

TEST_CASE("each layer has PyTorch's names, outputs, gradients and running statistics") {
  const Runtime runtime = runtime_on({GENERATE("reference", "native")});
  const io::TensorFile file = io::read_safetensors(GRAFT_FIXTURES "/layers.safetensors");
  check_that_none_is_left_out(file, layer_cases());
  for (const auto& [name, layer] : layer_cases()) {
    const Case expected{file, name};
    nn::Network network(layer, expected["x"]);
    nn::load_weights(GRAFT_FIXTURES "/layers.safetensors", network, {.prefix = name + ".before."});
    nn::Trainer trainer(runtime, network, {}, nn::sgd());

    const nn::Forward pass = trainer.forward(expected["x"]);
    expected.check(pass.outputs, "y");
    const nn::Gradients gradients = trainer.backward(pass, expected["dy"]);
    if (name != "embedding") expected.check(gradients.inputs, "dx");
    network = trainer.network();
    for (const auto& [key, role, value] : network.variables()) {
      if (role == nn::Role::buffer) {
        expected.check(value, "after." + key);
      } else {
        expected.check(gradients.parameters.at(key), "gradient." + key);
      }
    }
    expected.check(evaluate(runtime, network(expected["x"])), "evaluated");
  }
}

TEST_CASE("each loss has PyTorch's value and gradient, at extreme logits too") {
  const std::map<std::string, nn::Loss> cases{
      {"cross_entropy", nn::cross_entropy},
      {"cross_entropy_soft", nn::cross_entropy},
      {"negative_log_likelihood", nn::negative_log_likelihood},
      {"binary_cross_entropy", nn::binary_cross_entropy},
      {"binary_cross_entropy_with_logits", nn::binary_cross_entropy_with_logits},
      {"squared_error", nn::squared_error}};
  const Runtime runtime = runtime_on({"native"});
  const io::TensorFile file = io::read_safetensors(GRAFT_FIXTURES "/losses.safetensors");
  check_that_none_is_left_out(file, cases);
  for (const auto& [name, loss] : cases) {
    const Case expected{file, name};
    const auto [value, gradient] =
        evaluate(runtime, value_and_grad(loss)(expected["x"], expected["targets"]));
    expected.check(value, "loss");
    expected.check(gradient, "dx");
  }
}

TEST_CASE("three steps of each optimiser, schedule and clipping are PyTorch's") {
  const nn::Optimizer plain = nn::sgd({.learning_rate = 0.1});
  const std::map<std::string, std::pair<nn::Optimizer, nn::TrainerOptions>> cases{
      {"sgd", {plain, {}}},
      {"momentum", {nn::sgd({.learning_rate = 0.1, .momentum = 0.9, .weight_decay = 0.05}), {}}},
      {"nesterov", {nn::sgd({.learning_rate = 0.1, .momentum = 0.9, .nesterov = true}), {}}},
      {"adam", {nn::adam({.learning_rate = 0.1}), {}}},
      {"adam_l2", {nn::adam({0.1, 0.8, 0.9, 1e-2, 0.05}), {}}},
      {"adamw", {nn::adamw({.learning_rate = 0.1}), {}}},
      {"clip_norm", {plain, {.clip_norm = 0.3}}},
      {"clip_value", {plain, {.clip_value = 0.1}}},
      {"step_decay",
       {nn::adamw({.learning_rate = 0.1, .weight_decay = 0.3}),
        {.schedule = nn::step_decay(2, 0.5)}}},
      {"exponential_decay", {plain, {.schedule = nn::exponential_decay(1, 0.7)}}},
      {"cosine_decay", {plain, {.schedule = nn::cosine_decay(3, 0.1)}}}};
  const Runtime runtime = runtime_on({"native"});
  const io::TensorFile file = io::read_safetensors(GRAFT_FIXTURES "/optimizers.safetensors");
  check_that_none_is_left_out(file, cases);
  for (const auto& [name, settings] : cases) {
    const Case expected{file, name};
    const nn::Dataset data(expected["x"].tensor().reshape({12, 3}),
                           expected["targets"].tensor().reshape({12, 2}));
    nn::Network network(nn::sequence({nn::dense(2), nn::tanh(), nn::dense(2)}), data.inputs());
    nn::load_weights(GRAFT_FIXTURES "/optimizers.safetensors", network, {.prefix = name + ".0."});
    nn::Trainer trainer(runtime, network, nn::squared_error, settings.first, settings.second);
    for (const nn::Batch& batch : data.batches(4)) {
      trainer.step(batch);
      network = trainer.network();
      for (const nn::Variable& variable : network.variables()) {
        expected.check(variable.value,
                       std::to_string(trainer.position().steps) + "." + variable.name);
      }
    }
  }
}
