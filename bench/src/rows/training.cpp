#include <fmt/format.h>

#include <random>

#include "mnist/network.hpp"
#include "peers/python.hpp"
#include "text/network.hpp"

namespace bench {
namespace {

namespace nn = graft::nn;

/// A network to train. The Python workers know it by `work`.
struct Model {
  std::string name;
  std::string work;
  nn::Layer layers;
  std::function<nn::Dataset()> data;
  nn::Optimizer optimizer;
  double multiply_adds;  ///< For one example: each layer forwards, and for what needs a gradient.
  std::vector<std::int64_t> batch_sizes;
  std::vector<std::string> torch_variants;

  nn::Network fresh_network() const { return {layers, data().inputs()}; }
};

// Steps cycle through so many examples, too many to learn by heart while they are timed: a loss
// near zero would time denormal arithmetic.
constexpr std::int64_t kExamples = 16384;

graft::Tensor random_bytes(const graft::Shape& shape, unsigned limit, unsigned seed) {
  std::minstd_rand random(seed);
  graft::Tensor tensor(graft::DType::u8, shape);
  for (std::uint8_t& value : tensor.overwrite<std::uint8_t>()) {
    value = random() % limit;
  }
  return tensor;
}

Model cnn() {
  constexpr double kFirstLayer = 24 * 24 * 10 * 25;
  constexpr double kOtherLayers = 8 * 8 * 16 * 250 + 256 * 80 + 80 * 10;
  const auto data = [] {
    return nn::Dataset(random_bytes({kExamples, 28, 28}, 256, 1), random_bytes({kExamples}, 10, 2));
  };
  return {.name = "the CNN",
          .work = "train_cnn",
          .layers = mnist_network(),
          .data = data,
          .optimizer = nn::adam({.learning_rate = 3e-3}),
          .multiply_adds = 2 * kFirstLayer + 3 * kOtherLayers,
          .batch_sizes = {64, 1},
          .torch_variants = {"eager", "channels_last", "compiled"}};
}

/// Its update costs as much as its products, so it is timed with a costly rule and a cheap one.
Model perceptron(bool adam) {
  const auto data = [] {
    return nn::Dataset(random_tensor({kExamples, 784}, 1), random_bytes({kExamples}, 10, 2));
  };
  return {.name = adam ? "784-300-100-10 with Adam" : "784-300-100-10 with SGD",
          .work = adam ? "train_perceptron" : "train_perceptron_sgd",
          .layers =
              nn::sequence({nn::dense(300), nn::relu(), nn::dense(100), nn::relu(), nn::dense(10)}),
          .data = data,
          .optimizer = adam ? nn::adam({.learning_rate = 3e-3}) : nn::sgd({.learning_rate = 3e-3}),
          .multiply_adds = 2 * 784 * 300 + 3 * (300 * 100 + 100 * 10),
          .batch_sizes = {64, 1},
          .torch_variants = {"eager", "compiled"}};
}

/// graft-text's, for an alphabet of 65.
Model character_lstm() {
  const auto data = [] {
    return nn::Dataset(random_bytes({kExamples, 64}, 65, 1), random_bytes({kExamples, 64}, 65, 2));
  };
  return {.name = "the character LSTM",
          .work = "train_lstm",
          .layers = character_network(65, 256),
          .data = data,
          .optimizer = nn::adam({.learning_rate = 3e-3}),
          .multiply_adds = 3 * 64 * (4 * 256 * (32 + 256) + 256 * 65),
          .batch_sizes = {32},
          // torch.compile leaves an LSTM to the eager kernels.
          .torch_variants = {"eager"}};
}

/// The output is the losses of the next three steps, which depend on every part of the first.
Runner graft_training(const graft::Runtime& runtime, const Model& model, std::int64_t batch_size) {
  std::vector<nn::Batch> batches;
  for (const nn::Batch& batch : model.data().batches(batch_size)) {
    batches.push_back(batch);
  }
  nn::Trainer trainer(runtime, model.fresh_network(), nn::cross_entropy, model.optimizer);
  const auto step =
      std::make_shared<std::function<float()>>([trainer, batches, next = std::size_t{0}]() mutable {
        return static_cast<float>(trainer.step(batches[next++ % batches.size()]));
      });
  return {timed([step] { (*step)(); }),
          [step] { return std::vector{(*step)(), (*step)(), (*step)()}; }};
}

/// The batches of inputs, those of targets, and the parameters.
std::vector<graft::Tensor> peer_inputs(const Model& model, std::int64_t batch_size) {
  const nn::Dataset data = model.data();
  std::vector<graft::Tensor> tensors;
  for (const graft::Array& all : {data.inputs(), data.targets()}) {
    graft::Shape shape{-1, batch_size};
    for (const std::int64_t extent : all.shape().subrange(1, all.rank())) {
      shape.push_back(extent);
    }
    tensors.push_back(all.tensor().reshape(shape));
  }
  for (const graft::Array& parameter : model.fresh_network().values()) {
    tensors.push_back(parameter.tensor());
  }
  return tensors;
}

Row training_row(const Context& context, const Model& model, std::int64_t batch_size) {
  const auto inputs = [=] { return peer_inputs(model, batch_size); };
  const auto set_up = [=, runtime = context.runtime] {
    return graft_training(runtime, model, batch_size);
  };
  Row row{.name = fmt::format("train step, {}, batch {}", model.name, batch_size),
          .graft = {{"Trainer", set_up}},
          .peers = {context.python->contender("JAX", {"jax", model.work, "compiled", inputs})},
          .operations = 2 * model.multiply_adds * static_cast<double>(batch_size),
          .tolerance = 1e-4};
  for (const std::string& variant : model.torch_variants) {
    row.peers.push_back(
        context.python->contender("PyTorch " + variant, {"torch", model.work, variant, inputs}));
  }
  return row;
}

}  // namespace

void add_training_rows(const Context& context, Rows& rows) {
  for (const Model& model : {cnn(), perceptron(true), perceptron(false), character_lstm()}) {
    for (const std::int64_t batch_size : model.batch_sizes) {
      rows.push_back(training_row(context, model, batch_size));
    }
  }
  // Two libraries take turns many times in each step, which shows whether their threads fight.
  if (context.runtime_on("blas")) {
    graft::Config mixed = context.config;
    mixed.routes["gemm"] = {"blas"};
    rows.push_back(
        {.name = "train step, the CNN, batch 64, with gemm = blas",
         .graft = {{"Trainer", [=] { return graft_training(graft::Runtime(mixed), cnn(), 64); }}},
         .peers = {{"Graft without that route",
                    [runtime = context.runtime] { return graft_training(runtime, cnn(), 64); }}},
         .tolerance = 1e-4});
  }
}

}  // namespace bench
