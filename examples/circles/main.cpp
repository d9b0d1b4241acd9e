// Teaches a network, whose shapes the compiler checks, which points lie in either of two circles.
#include <graft/command_line.hpp>
#include <graft/nn.hpp>
#include <graft/nn/typed.hpp>
#include <print>

namespace {

namespace nn = graft::nn;
using graft::Array;
using namespace nn::typed;

using Classifier = Network<Input<float, 2>, Dense<40>, Relu, Dense<10>, Relu, Dense<1>>;
static_assert(std::same_as<Classifier::Output, Shape<1>>);

/// For points [count, 2], bools [count, 1].
Array in_circles(const Array& points) {
  const auto near = [&](float centre) { return sum(square(points - centre), 1, true) < 0.16; };
  return near(-0.4F) | near(0.4F);
}

nn::Dataset random_points(const graft::Runtime& runtime, std::int64_t count, std::uint64_t seed) {
  const Array points = 2 * graft::random::uniform(graft::random::key(seed), {count, 2}) - 1;
  return {evaluate(runtime, points), evaluate(runtime, in_circles(points))};
}

Array share_right(const Array& logits, const Array& inside) {
  return mean(cast((logits > 0) == inside, graft::DType::f32));
}

/// Prints what the network makes of the square from -1 to 1.
void draw(const graft::Runtime& runtime, const nn::Network& network) {
  constexpr int kRows = 24;
  constexpr int kColumns = 48;
  const Array cell = graft::arange(kRows * kColumns);
  const Array x = (cast(fmod(cell, kColumns), graft::DType::f32) + 0.5) / kColumns;
  const Array y = (cast(cell / kColumns, graft::DType::f32) + 0.5) / kRows;
  const Array points = graft::stack({2 * x - 1, 1 - 2 * y}, 1);
  int column = 0;
  for (const float logit : evaluate(runtime, network(points)).to_vector<float>()) {
    std::putchar(logit > 0 ? '#' : '.');
    if (++column % kColumns == 0) std::putchar('\n');
  }
}

int train(graft::CommandLine& line) {
  const auto& epochs = line.integer("epochs", 40, "passes over the 4,000 points");
  line.parse();

  const graft::Runtime runtime{line.config()};
  const nn::Dataset training = random_points(runtime, 4000, 1);
  nn::Trainer trainer(runtime, Classifier(), nn::binary_cross_entropy_with_logits,
                      nn::adam({.learning_rate = 0.02}),
                      {.schedule = nn::cosine_decay(epochs * 40)});
  while (trainer.position().epochs < epochs) {
    trainer.train(training, {.batch_size = 100});
  }
  if (!trainer.leads()) return 0;

  const nn::Network network = trainer.network();
  const double accuracy =
      nn::mean_loss(runtime, network, share_right, random_points(runtime, 4000, 2));
  if (line.json()) {
    graft::print_json({{"test_accuracy", accuracy}});
  } else {
    std::puts(to_string(network).c_str());
    draw(runtime, network);
    std::println("Test accuracy {:.1f}%.", 100 * accuracy);
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  return graft::run_program({"graft-circles", "Learns two circles in a plane.", train}, argc, argv);
}
