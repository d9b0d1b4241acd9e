#include "fixtures.hpp"

using namespace graft;
using namespace graft::test;

namespace {

using Floats = std::vector<float>;
using Pair = std::pair<Array, Array>;

const void* address_of(const Array& array) { return array.tensor().read_bytes().data(); }

}  // namespace

TEST_CASE("results take over donated memory, and the donor then holds nothing") {
  const auto step = compile(runtime_on({"native"}), [](const Pair& state, const Array& x) {
    const Array velocity = state.second + x;
    return Pair(state.first - velocity, velocity);
  });
  Pair state(Array::from<float>({2}, {10, 20}), Array::from<float>({2}, {1, 2}));
  const std::pair addresses(address_of(state.first), address_of(state.second));
  const Pair next = step.donating(std::move(state), ones({2}));
  CHECK(next.first.to_vector<float>() == Floats{8, 17});
  CHECK(next.second.to_vector<float>() == Floats{2, 3});
  CHECK(std::pair(address_of(next.first), address_of(next.second)) == addresses);
  // NOLINTNEXTLINE(bugprone-use-after-move): that is the mistake under test.
  CHECK_THROWS_WITH(state.first + 1, ContainsSubstring("donated"));
}

TEST_CASE("donating changes no value that something else holds") {
  const auto twice =
      compile(runtime_on({"native"}), [](const Array& x, const Array& y) { return x + y; });
  Array x = Array::from<float>({2}, {1, 2});
  const Array kept = x;
  const Array lazy = x * 10;
  x = twice.donating(std::move(x), kept);
  const Tensor tensor = x.tensor();
  x = twice.donating(std::move(x), kept);
  CHECK(x.to_vector<float>() == Floats{3, 6});
  CHECK(kept.to_vector<float>() == Floats{1, 2});
  CHECK(tensor.to_vector<float>() == Floats{2, 4});
  CHECK(values_of(runtime_on({"native"}), lazy) == Doubles{10, 20});
}

TEST_CASE("a step gives the same results with donation and without") {
  using State = std::vector<Array>;
  const std::vector<std::function<Array(const Array&, const Array&)>> operations{
      [](const Array& a, const Array& /*b*/) { return a; },
      [](const Array& a, const Array& b) { return tanh(a - b); },
      [](const Array& a, const Array& b) { return transpose(a) + b; },
      [](const Array& a, const Array& b) { return flip(a, 0) * b; },
      [](const Array& a, const Array& b) { return matmul(a, b) + a; },
      [](const Array& a, const Array& b) { return softmax(a) - mean(b); },
      [](const Array& a, const Array& b) { return concatenate({split(b, 2)[1], split(a, 2)[0]}); },
      [](const Array& a, const Array& b) {
        return fold([](const Array& carry, const Array& row) { return sin(carry + row); }, a, b);
      }};
  for (const char* backend : {"native", "reference"}) {
    const Runtime runtime = runtime_on({backend});
    for (unsigned seed = 0; seed < 60; ++seed) {
      CAPTURE(backend, seed);
      const auto step = compile(runtime, [&](State values) {
        std::mt19937 random(seed);
        const auto any = [&](const auto& list) { return list[random() % list.size()]; };
        for (int i = 0; i < 6; ++i) {
          values.push_back(any(operations)(any(values), any(values)));
        }
        return State{values.back(), any(values), any(values)};
      });
      std::mt19937 random(seed);
      State state{random_array({4, 4}, random), random_array({4, 4}, random),
                  random_array({4, 4}, random)};
      const State expected = step(step(state));
      state = step.donating(step.donating(std::move(state)));
      for (std::size_t i = 0; i < state.size(); ++i) {
        CHECK(state[i].to_vector<double>() == expected[i].to_vector<double>());
      }
    }
  }
}
