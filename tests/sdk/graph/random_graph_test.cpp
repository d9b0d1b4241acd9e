// The compiler's fusion, layouts and memory reuse must never change a result. The expected values
// come from evaluating one operation at a time, which leaves them nothing to work on.
#include <functional>

#include "sdk/graph/fixtures.hpp"

using namespace graft;
using namespace graft::test;

namespace {

using Arrays = std::vector<Array>;
using A = const Array&;

constexpr std::int64_t kSide = 5;

/// Each keeps square matrices square, and their values moderate.
const std::vector<std::function<Array(A, A)>>& operations() {
  static const std::vector<std::function<Array(A, A)>> all{
      [](A a, A b) { return (a + b) * 0.5; },
      [](A a, A b) { return a * graft::tanh(b); },
      [](A a, A b) { return maximum(a, -b); },
      [](A a, A /*b*/) { return sigmoid(a); },
      [](A a, A /*b*/) { return relu(a); },
      [](A a, A /*b*/) { return softmax(a, 0); },
      [](A a, A /*b*/) { return transpose(a); },
      [](A a, A /*b*/) { return reshape(reshape(a, {-1}) * 0.9, a.shape()); },
      [](A a, A b) { return matmul(a, b) / kSide; },
      [](A a, A b) { return a - mean(b, 1, true); },
      [](A a, A /*b*/) { return broadcast_to(max(a, 0), a.shape()); },
      [](A a, A /*b*/) { return ones_like(a); },
      [](A a, A b) { return a * 1 - where(b < INFINITY, b, a) / 2; },
      [](A a, A /*b*/) { return flip(a, 1); },
      [](A a, A b) { return concatenate({slice(a, 1, {2}), slice(b, 1, {0, 4, 2})}, 1); },
      [](A a, A b) {
        const Array left = slice(a, 1, {0, 2}) * 0.9;
        return concatenate({left, sin(slice(b, 1, {2, 3})), left * slice(b, 1, {3})}, 1);
      },
      [](A a, A b) { return slice(concatenate({-a, sin(b), -a}, 0), 0, {.step = 3}); },
      [](A a, A /*b*/) { return cumsum(a, 0) / kSide; },
      [](A a, A /*b*/) { return take(a, remainder(arange(kSide) * 3, 4)); },
      [](A a, A b) { return b + matmul(a, sum(b, 0)) / (kSide * kSide); },
      [](A a, A b) { return sum(matmul(stack({a, b}), expand_dims(a, 0)), 0) / (2 * kSide); },
      [](A a, A b) {
        const Array filter = reshape(slice(b, 0, {0, 1}), {1, 1, 1, kSide}) / kSide;
        return reshape(convolution(reshape(a, {1, 1, kSide, kSide}), filter, {.padding = {0, 2}}),
                       a.shape());
      },
  };
  return all;
}

/// A seeded graph, with `after` applied to each operation's result.
Arrays random_graph(Arrays values, unsigned seed, const std::function<Array(A)>& after) {
  std::mt19937 random(seed);
  // Mostly recent values, so that chains grow long enough to fuse.
  const auto pick = [&] {
    const std::size_t reach = random() % 3 == 0 ? values.size() : 2;
    return values[values.size() - 1 - random() % reach];
  };
  for (unsigned left = 1 + random() % 40; left > 0; --left) {
    const Array a = pick();
    const Array b = pick();
    values.push_back(after(operations()[random() % operations().size()](a, b)));
  }
  return {values.back(), pick(), pick()};
}

}  // namespace

// GRAFT_TEST_GRAPHS asks for more graphs on each mix of backends.
TEST_CASE("random graphs give the same results compiled and one operation at a time") {
  using Backends = std::vector<std::string>;
  const Backends backends =
      GENERATE(Backends{"reference"}, Backends{"native"}, Backends{"subset"},
               Backends{"async", "native"}, Backends{"blas", "native"}, Backends{"opencl"});
  if (!std::filesystem::exists(GRAFT_PLUGIN_DIR "/graft-" + backends[0] + ".so") &&
      (backends[0] == "blas" || backends[0] == "opencl")) {
    WARN("skipped: " << backends[0] << " is not built");
    return;
  }
  const char* asked =
      std::getenv("GRAFT_TEST_GRAPHS");  // NOLINT(concurrency-mt-unsafe): nothing sets it.
  // Each graph has kernels of its own, which take OpenCL seconds to compile.
  const unsigned usual = backends[0] == "opencl" ? 3 : 150;
  const unsigned graphs = asked ? std::stoul(asked) : usual;
  const Runtime runtime = runtime_on(backends);
  const Runtime oracle = runtime_on({"reference"});
  std::mt19937 random(1);
  for (unsigned seed = 0; seed < graphs; ++seed) {
    const auto compiled = compile(runtime, [&](const Arrays& inputs) {
      return random_graph(inputs, seed, [](A result) { return result; });
    });
    // The second call finds the first one's values in the arena.
    for (int call = 0; call < 2; ++call) {
      INFO(backends[0] << ", seed " << seed << ", call " << call);
      const Arrays inputs{cast(random_array({kSide, kSide}, random), DType::f32),
                          cast(random_array({kSide, kSide}, random), DType::f32)};
      const Arrays expected =
          random_graph(inputs, seed, [&](A result) { return evaluate(oracle, result); });
      const Arrays actual = compiled(inputs);
      for (std::size_t i = 0; i < actual.size(); ++i) {
        CHECK(distance(values_of(oracle, actual[i]), values_of(oracle, expected[i])) < 1e-5);
      }
    }
  }
}

TEST_CASE("all the ways to differentiate agree on random graphs, in a loop and out of one") {
  const Runtime runtime = runtime_on({"native"});
  std::mt19937 random(2);
  for (unsigned seed = 0; seed < 30; ++seed) {
    INFO("seed " << seed);
    const auto step = [&](A carry, A x) {
      const Arrays results = random_graph({carry, x}, seed, [](A result) { return result; });
      return sin(results[0] + results[1]) * results[2];
    };
    const auto unrolled = [&](A x) {
      return sum(step(step(member_of(x, 0), member_of(x, 0)), member_of(x, 1)));
    };
    const auto looped = [&](A x) { return sum(fold(step, member_of(x, 0), x)); };
    const Array x = random_array({2, kSide, kSide}, random);
    const Doubles expected = values_of(runtime, grad(unrolled)(x));
    for (const Array& found : {compile(runtime, grad(looped))(x), symbolic(grad(unrolled), x)(x),
                               symbolic(grad(looped), x)(x), jacobian(unrolled, Mode::forward)(x),
                               jacobian(looped, Mode::forward)(x)}) {
      CHECK(distance(values_of(runtime, found), expected) < 1e-10);
    }
  }
}
