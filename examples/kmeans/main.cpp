// k-means, written once against Array. The config decides which backends run it.
#include <graft/command_line.hpp>
#include <graft/graph.hpp>
#include <print>

namespace {

using namespace graft;

struct Clustering {
  Array centres;  // [clusters, dimensions]
  Array spread;   // The mean squared distance from a point to the nearest of the last centres.
};

/// Lloyd's step: each centre moves to the mean of the points that are nearest to it.
Clustering improve(const Array& points, const Array& centres) {
  // A point's own length is the same for all centres, so it plays no part in the choice.
  const Array scores = sum(square(centres), 1) - 2 * matmul(points, transpose(centres));
  const Array nearest = argmin(scores, 1);
  const Array totals = scatter_add(zeros_like(centres), nearest, points);
  const Array counts = scatter_add(zeros({centres.extent(0), 1}), nearest, ones({}));
  return {where(counts > 0, totals / counts, centres),
          mean(sum(square(points - take(centres, nearest)), 1))};
}

int cluster(CommandLine& line) {
  const auto& count = line.integer("points", 100'000, "how many points to draw");
  const auto& clusters = line.integer("clusters", 8, "how many clusters they come from");
  const auto& steps = line.integer("steps", 10, "how often to move the centres");
  line.parse();
  const Runtime runtime{line.config()};

  // Points with unit variance in 16 dimensions, so a perfect clustering has a spread of 16.
  const std::vector<Array> keys = random::split(random::key(1));
  const Array sources = 10 * random::normal(keys[0], {clusters, 16});
  const Array noise = random::normal(keys[1], {count, 16});
  const Array points = evaluate(runtime, take(sources, arange(count) * clusters / count) + noise);

  const auto step = compile(runtime, improve);
  Clustering result{take(points, (2 * arange(clusters) + 1) * count / (2 * clusters)), {}};
  for (std::int64_t turn = 1; turn <= steps; ++turn) {
    result = step(points, result.centres);
  }
  const double spread = result.spread.item<float>();
  if (line.json()) {
    print_json({{"spread", spread}});
  } else {
    std::println("The mean squared distance to a centre is {:.3f}.", spread);
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  return graft::run_program({"graft-kmeans", "Clusters random points.", cluster}, argc, argv);
}
