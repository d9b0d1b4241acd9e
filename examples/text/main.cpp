// Trains an LSTM to predict each next character of a text, and prints what it then writes itself.
#include <graft/command_line.hpp>
#include <print>

#include "network.hpp"
#include "text.hpp"

namespace {

namespace nn = graft::nn;
using graft::Array;

constexpr std::int64_t kLongestRun = 64;
constexpr double kTemperature = 0.8;

/// Feeds the network each character that it chooses, starting from the text's first.
std::string sample(const graft::Runtime& runtime, const nn::Network& network, const Text& text,
                   std::int64_t length) {
  // The largest of scores with Gumbel noise is a draw from their softmax.
  const auto choose = graft::compile(runtime, [](const Array& scores, const Array& key) {
    const Array noise = -log(-log(graft::random::uniform(key, scores.shape())));
    return argmax(scores / kTemperature + noise, -1);
  });
  nn::Stepper stepper(runtime, network);
  Array character = Array::from<std::int64_t>({1}, {text.numbers[0]});
  std::string written = text.alphabet[text.numbers[0]];
  for (std::int64_t i = 1; i < length; ++i) {
    character = choose(stepper.step(character), graft::random::key(i));
    written += text.alphabet[character.item<std::int64_t>()];
  }
  return written;
}

int train(graft::CommandLine& line) {
  const auto& path = line.argument("FILE", "the text, of which the last tenth is held out");
  const auto& epochs = line.integer("epochs", 5, "passes over the text, in all");
  const auto& hidden = line.integer("hidden", 256, "the LSTM's size");
  const auto& batch_size = line.integer("batch", 32, "runs of 64 characters in each step");
  const auto& length = line.integer("sample", 300, "characters in each sample");
  const auto& file =
      line.path("checkpoint", "", "a file to resume from, and to save each epoch to");
  line.parse();

  const graft::Runtime runtime{line.config()};
  const Text text(path);
  if (text.numbers.size() <= 10) throw graft::Error(path + ": it needs over 10 characters");
  if (text.alphabet.size() < 2) throw graft::Error(path + ": it needs two different characters");
  const nn::Dataset runs = text.runs(std::min(kLongestRun, (std::ssize(text.numbers) - 1) / 10));
  const nn::Dataset training = runs.part(0, runs.size() * 9 / 10);
  const nn::Dataset held_out = runs.part(training.size(), runs.size());

  const nn::Network fresh(character_network(std::ssize(text.alphabet), hidden), runs.inputs());
  nn::Trainer trainer(runtime, fresh, nn::cross_entropy, nn::adam({.learning_rate = 5e-3}),
                      {.schedule = nn::exponential_decay(1000, 0.5), .clip_norm = 1});
  std::optional<nn::Checkpoint> checkpoint;
  if (!file.empty()) checkpoint.emplace(file, trainer);

  const auto report = [&](bool last) {
    const nn::Network network = trainer.network();
    const double loss = nn::mean_loss(runtime, network, nn::cross_entropy, held_out, batch_size);
    const std::string written = sample(runtime, network, text, length);
    const std::int64_t epoch = trainer.position().epochs;
    if (!line.json()) {
      std::println("--- epoch {}: {:.3f} nats a character, held out\n{}\n", epoch, loss, written);
    } else if (last) {
      graft::print_json({{"epochs", epoch}, {"held_out_loss", loss}, {"sample", written}});
    }
  };
  while (trainer.position().epochs < epochs) {
    trainer.train(training, {.batch_size = batch_size, .title = "training"});
    if (checkpoint) checkpoint->save();
    if (trainer.leads() && trainer.position().epochs < epochs) report(false);
  }
  if (trainer.leads()) report(true);
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  return graft::run_program({"graft-text", "Trains a character LSTM on a text.", train}, argc,
                            argv);
}
