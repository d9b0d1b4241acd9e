#include <fmt/format.h>

#include <random>

#include "mnist/network.hpp"
#include "peers/python.hpp"

namespace bench {
namespace {

namespace nn = graft::nn;

// Steps cycle through so many images, too many to learn by heart while they are timed: a loss near
// zero would time denormal arithmetic.
constexpr std::int64_t kImages = 16384;

graft::Tensor random_bytes(const graft::Shape& shape, unsigned limit) {
  std::minstd_rand random(limit);
  graft::Tensor tensor(graft::DType::u8, shape);
  for (std::uint8_t& value : tensor.overwrite<std::uint8_t>()) {
    value = random() % limit;
  }
  return tensor;
}

nn::Dataset noise() { return {random_bytes({kImages, 28, 28}, 256), random_bytes({kImages}, 10)}; }

nn::Network fresh_network() {
  return {mnist_network(), graft::zeros({1, 28, 28}, graft::DType::u8)};
}

/// The output is the losses of the next three steps, which depend on every part of the first.
Runner graft_training(const graft::Runtime& runtime, std::int64_t batch_size) {
  std::vector<nn::Batch> batches;
  for (const nn::Batch& batch : noise().batches(batch_size)) {
    batches.push_back(batch);
  }
  nn::Trainer trainer(runtime, fresh_network(), nn::cross_entropy,
                      nn::adam({.learning_rate = 3e-3}));
  const auto step =
      std::make_shared<std::function<float()>>([trainer, batches, next = std::size_t{0}]() mutable {
        return static_cast<float>(trainer.step(batches[next++ % batches.size()]));
      });
  return {timed([step] { (*step)(); }),
          [step] { return std::vector{(*step)(), (*step)(), (*step)()}; }};
}

}  // namespace

void add_training_rows(const Context& context, Rows& rows) {
  // Multiply-adds for an image: each layer forwards and for its weights, and all but the first for
  // its input.
  constexpr double kFirstLayer = 24 * 24 * 10 * 25;
  constexpr double kOtherLayers = 8 * 8 * 16 * 250 + 256 * 80 + 80 * 10;
  for (const std::int64_t batch : {64, 1}) {
    const auto inputs = [=] {
      const nn::Dataset data = noise();
      std::vector tensors{data.inputs().tensor().reshape({-1, batch, 28, 28}),
                          data.targets().tensor().reshape({-1, batch})};
      for (const nn::Network network = fresh_network();
           const graft::Array& parameter : network.parameters()) {
        tensors.push_back(parameter.tensor());
      }
      return tensors;
    };
    const auto peer = [&](const char* name, const char* library, const char* variant) {
      return context.python->contender(name, {library, "train_cnn", variant, inputs});
    };
    rows.push_back(
        {.name = fmt::format("train step, the CNN, batch {}", batch),
         .graft = {{"Trainer",
                    [=, runtime = context.runtime] { return graft_training(runtime, batch); }}},
         .peers = {peer("PyTorch", "torch", "eager"),
                   peer("PyTorch channels-last", "torch", "channels_last"),
                   peer("PyTorch compiled", "torch", "compiled"), peer("JAX", "jax", "compiled")},
         .operations = 2 * (2 * kFirstLayer + 3 * kOtherLayers) * static_cast<double>(batch),
         .tolerance = 1e-4});
  }
  // Two libraries take turns many times in each step, which shows whether their threads fight.
  if (context.runtime_on("blas")) {
    graft::Config mixed = context.config;
    mixed.routes["gemm"] = {"blas"};
    rows.push_back(
        {.name = "train step, the CNN, batch 64, with gemm = blas",
         .graft = {{"Trainer", [=] { return graft_training(graft::Runtime(mixed), 64); }}},
         .peers = {{"Graft without that route",
                    [runtime = context.runtime] { return graft_training(runtime, 64); }}},
         .tolerance = 1e-4});
  }
}

}  // namespace bench
