// Random problems that are too large for `graft check`, whose reference is slow. Only these fill a
// GPU, and so reach its large tiles and Winograd's method. Each is compared with native.
#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <future>
#include <graft/command_line.hpp>
#include <graft/graph.hpp>

#include "row.hpp"

namespace {

using graft::Array;
using graft::Shape;
using Arrays = std::vector<Array>;

// Each side may be off by Winograd's 1e-5.
constexpr double kTolerance = 2e-5;
// The third call of a program is its first replay.
constexpr int kCalls = 3;

struct Problem {
  std::string name;
  std::vector<Shape> shapes;
  std::function<Arrays(const Arrays&)> function;
};

/// The gradient that arrives is far from constant, so that no element can stand in for another.
Problem with_gradients(std::string name, std::vector<Shape> shapes,
                       const std::function<Array(const Arrays&)>& forward) {
  return {std::move(name), std::move(shapes), [=](const Arrays& x) {
            const auto [y, pull] = graft::vjp(forward, x);
            Arrays all = pull(graft::random::normal(graft::random::key(1), y.shape()));
            all.push_back(y);
            return all;
          }};
}

Array maybe_channels_last(const Array& x, bool is_so) {
  return is_so ? transpose(x, {0, 3, 1, 2}) : x;
}

Problem convolution_of(bench::Sizes& draw) {
  const std::int64_t taps = std::array{3, 3, 1, 5, 3, 2, 7}[draw(1, 1000) % 7];
  const std::int64_t groups = draw(1, 1000) % 4 == 0 ? draw(2, 64) : 1;
  const std::int64_t widest = std::max<std::int64_t>(800 / taps / groups, 2);
  const std::int64_t least = groups == 1 && taps == 3 ? 24 : 1;
  const Shape w{groups * draw(least, widest), draw(least, widest), taps, taps};
  const bool is_last = draw(1, 1000) % 3 == 0;
  const std::int64_t batch = draw(1, 24);
  const Shape plane{draw(taps + 4, 70), draw(taps + 4, 70)};
  const Shape x = is_last ? Shape{batch, plane[0], plane[1], groups * w[1]}
                          : Shape{batch, groups * w[1], plane[0], plane[1]};
  const graft::ConvolutionOptions options{
      .stride = draw(1, 1000) % 4 == 0 ? 2 : 1, .padding = draw(1, 1000) % taps, .groups = groups};
  return with_gradients("convolution", {x, w, {w[0], 1, 1}}, [=](const Arrays& v) {
    return convolution(maybe_channels_last(v[0], is_last), v[1], options) * 0.5 + v[2];
  });
}

Problem product_of(bench::Sizes& draw) {
  const std::int64_t batch = draw(1, 1000) % 3 == 0 ? draw(2, 40) : 1;
  const auto side = [&] { return draw(8, batch > 1 ? 400 : 3000); };
  const Shape size{side(), side(), side()};
  const bool transposes = draw(1, 1000) % 2 == 0;
  const Shape b = transposes ? Shape{batch, size[2], size[1]} : Shape{batch, size[1], size[2]};
  return with_gradients("product", {{batch, size[0], size[1]}, b, {size[2]}}, [=](const Arrays& v) {
    return tanh(matmul(v[0], transposes ? swapaxes(v[1], 1, 2) : v[1]) / 16 + v[2]);
  });
}

Problem rows_of(bench::Sizes& draw) {
  const Shape shape{draw(4, 300), draw(4, 300), draw(4, 300)};
  const std::int64_t axis = draw(1, 1000) % 3;
  return {"rows", {shape}, [=](const Arrays& v) -> Arrays {
            const Array& x = v[0];
            return {sum(x, axis),     max(x, axis),           argmax(x, axis),
                    softmax(x, axis), cumsum(x, axis),        var(x, {(axis + 1) % 3, axis}),
                    sum(x * x),       x - sum(x, axis, true), transpose(x) + 1};
          }};
}

Problem pooling_of(bench::Sizes& draw) {
  const Shape shape{draw(2, 32), draw(8, 64), draw(10, 90), draw(10, 90)};
  const std::int64_t size = draw(2, 4);
  const graft::PoolOptions options{.stride = draw(1, 3), .padding = draw(1, 1000) % 2};
  return with_gradients("pooling", {shape}, [=](const Arrays& v) {
    return max_pool(v[0], size, options) + average_pool(v[0], size, options);
  });
}

/// The largest relative error by norm of any result of any call.
double error_of(const Problem& problem, const graft::Runtime& device, const graft::Runtime& host) {
  Arrays inputs;
  for (const Shape& shape : problem.shapes) {
    inputs.emplace_back(bench::random_tensor(shape, inputs.size()));
  }
  const Arrays expected = graft::compile(host, problem.function)(inputs);
  const auto compiled = graft::compile(device, problem.function);
  const auto wide = [](const Array& x) { return cast(x, graft::DType::f64); };
  double largest = 0;
  for (int call = 0; call < kCalls; ++call) {
    const Arrays actual = compiled(inputs);
    for (std::size_t i = 0; i < actual.size(); ++i) {
      const Array ratio =
          sum(square(wide(actual[i]) - wide(expected[i]))) / sum(square(wide(expected[i])));
      const auto error = evaluate(host, sqrt(ratio)).item<double>();
      if (std::isnan(error)) return error;
      largest = std::max(largest, error);
    }
  }
  return largest;
}

int run(graft::CommandLine& line) {
  const auto& count = line.integer("count", 96, "problems to draw");
  const auto& seed = line.integer("seed", 1, "of their sizes");
  line.parse();
  const graft::Runtime device(line.config());
  const graft::Runtime host(graft::Config{});

  bench::Sizes draw({host.report().config, host, nullptr, static_cast<std::uint32_t>(seed)}, 0);
  constexpr std::array kKinds{convolution_of, product_of,     convolution_of,
                              rows_of,        convolution_of, pooling_of};
  std::vector<Problem> problems;
  while (std::ssize(problems) < count) {
    problems.push_back(kKinds[problems.size() % kKinds.size()](draw));
  }

  std::atomic<std::size_t> next = 0;
  std::atomic<std::int64_t> agreed = 0;
  const auto work = [&] {
    for (std::size_t i = next++; i < problems.size(); i = next++) {
      const double error = error_of(problems[i], device, host);
      if (error <= kTolerance) ++agreed;
      fmt::print("{:3} {} of {}: {:.1e}{}\n", i, problems[i].name, to_string(problems[i].shapes[0]),
                 error, error <= kTolerance ? "" : " DIFFERS");
    }
  };
  // Most of the time goes to compiling kernels, and this shows that threads can share a device.
  std::vector<std::future<void>> workers(host.report().config.threads);
  std::ranges::generate(workers, [&] { return std::async(std::launch::async, work); });
  std::ranges::for_each(workers, &std::future<void>::get);
  fmt::print("{} of {} problems agree with native to {:.0e}.\n", agreed.load(), count, kTolerance);
  return agreed == count ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) {
  return graft::run_program({"graft-gpu-problems", "Compares large problems with native.", run},
                            argc, argv);
}
