// Trains a generator of Fashion-MNIST's images against a critic, and writes a PNG of its work. The
// generator learns from the gradient of the critic's input, so the parts of a step are called
// apart.
#include <png.h>

#include <graft/command_line.hpp>
#include <graft/nn.hpp>
#include <print>

#include "../mnist/data.hpp"

namespace {

namespace nn = graft::nn;
using graft::Array;
using graft::DType;

constexpr std::int64_t kBatch = 64;
constexpr std::int64_t kNoise = 32;
constexpr std::int64_t kSide = 28;
constexpr std::int64_t kGrid = 8;

/// From noise to images [batch, 1, 28, 28] between -1 and 1.
nn::Layer generator_layers() {
  const nn::ConvOptions doubling{.stride = 2, .padding = 1};
  return nn::sequence({nn::dense(32 * 7 * 7), nn::reshape({32, 7, 7}), nn::batch_norm(), nn::relu(),
                       nn::transposed_conv(16, 4, doubling), nn::batch_norm(), nn::relu(),
                       nn::transposed_conv(1, 4, doubling), nn::tanh()});
}

/// From images to the logit that each is real.
nn::Layer critic_layers() {
  const nn::ConvOptions halving{.stride = 2, .padding = 1};
  return nn::sequence({nn::conv(16, 4, halving), nn::leaky_relu(0.2), nn::conv(32, 4, halving),
                       nn::leaky_relu(0.2), nn::flatten(), nn::dense(1)});
}

Array noise(std::int64_t count, std::uint64_t seed) {
  return graft::random::normal(graft::random::key(seed), {count, kNoise});
}

/// One step of each. Returns the critic's loss.
double duel(nn::Trainer& generator, nn::Trainer& critic, const Array& pixels) {
  const std::int64_t count = pixels.extent(0);
  const Array real = expand_dims(cast(pixels, DType::f32) / 127.5 - 1, 1);
  const Array yes = graft::ones({count, 1});
  const nn::Forward fake = generator.forward(noise(count, generator.position().steps + 1));
  const double loss = critic.step(
      {graft::concatenate({real, fake.outputs}), graft::concatenate({yes, zeros_like(yes)})});

  const nn::Forward verdict = critic.forward(fake.outputs);
  const Array to_fool = graft::grad(nn::binary_cross_entropy_with_logits)(verdict.outputs, yes);
  generator.update(generator.backward(fake, critic.backward(verdict, to_fool).inputs));
  return loss;
}

void write_png(const graft::Runtime& runtime, const nn::Network& generator,
               const std::filesystem::path& file) {
  const Array images = reshape(generator(noise(kGrid * kGrid, 0)), {kGrid, kGrid, kSide, kSide});
  const Array sheet = cast(round((swapaxes(images, 1, 2) + 1) * 127.5), DType::u8);
  const auto pixels = evaluate(runtime, sheet).to_vector<std::uint8_t>();
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  png.width = png.height = kGrid * kSide;
  png.format = PNG_FORMAT_GRAY;
  if (png_image_write_to_file(&png, file.c_str(), 0, pixels.data(), 0, nullptr) == 0) {
    throw graft::Error(file.string() + ": " + png.message);
  }
}

int train(graft::CommandLine& line) {
  const auto& steps = line.integer("steps", 8000, "batches of 64 images");
  const auto& data = line.path("data", kFashionMnist, "a folder of MNIST's IDX files");
  const auto& output = line.path("output", "gan.png", "the picture, which each epoch writes again");
  line.parse();

  const graft::Runtime runtime{line.config()};
  const nn::Dataset images = load_mnist(data, "train");
  const nn::Optimizer adam = nn::adam({.learning_rate = 1e-3, .beta1 = 0.5});
  nn::Trainer generator(runtime, nn::Network(generator_layers(), noise(1, 0), 1), {}, adam);
  nn::Trainer critic(runtime, nn::Network(critic_layers(), graft::zeros({1, 1, kSide, kSide}), 2),
                     nn::binary_cross_entropy_with_logits, adam);

  double loss = 0;
  for (std::uint64_t epoch = 1; critic.position().steps < steps; ++epoch) {
    const nn::Batches batches = images.shuffled(kBatch, epoch);
    const std::int64_t count = std::min(std::ssize(batches), steps - critic.position().steps);
    nn::Progress progress(critic.leads() ? "epoch " + std::to_string(epoch) : "", count);
    for (std::int64_t i = 0; i < count; ++i) {
      progress.advance(1, duel(generator, critic, batches[i].inputs));
    }
    loss = progress.mean_loss();
    if (critic.leads()) write_png(runtime, generator.network(), output);
  }
  if (!critic.leads()) return 0;

  if (line.json()) {
    graft::print_json({{"critic_loss", loss}, {"output", output.string()}});
  } else {
    std::println("Wrote {}. The critic's loss in the last epoch was {:.3f}.", output.string(),
                 loss);
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  return graft::run_program({"graft-gan", "Trains a GAN on Fashion-MNIST.", train}, argc, argv);
}
