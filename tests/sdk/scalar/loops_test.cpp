#include <list>
#include <ranges>

#include "sdk/scalar/checks.hpp"

namespace graft::test {
namespace {

namespace s = scalar;
using s::From;

Numbers inputs() { return {0.3, -0.7, 1.1, 0.4, 0.9}; }

/// Its order matters.
constexpr auto kStep = [](auto state, auto x) { return s::sin(state * x) + state / 2.0 + x; };

/// How many indices of the tape `work` takes.
template <class Work>
std::uint64_t indices_taken(const Work& work) {
  std::uint64_t taken = 0;
  s::value_and_grad(
      [&](const auto& x) {
        const auto before = -x[0];
        work(x);
        taken = (-x[0]).id() - before.id() - 1;
        return before;
      },
      Numbers(1000, 0.5));
  return taken;
}

}  // namespace

TEST_CASE("loops visit the elements from either end, and keep outputs in their places") {
  const std::list<int> digits{1, 2, 3};
  const auto append = [](int number, int digit) { return 10 * number + digit; };
  CHECK(s::fold(append, 0, digits) == 123);
  CHECK(s::fold(append, 0, digits, From::last) == 321);
  const auto running = [&](int number, int digit) {
    return std::pair(append(number, digit), number);
  };
  CHECK(s::map_accum(running, 0, digits) == std::pair(123, std::vector{0, 1, 12}));
  CHECK(s::map_accum(running, 0, digits, From::last) == std::pair(321, std::vector{32, 3, 0}));
  CHECK(s::fold(std::plus(), 0, Numbers{0.5, 0.25}) == 0.75);
}

TEST_CASE("a fold's product with zeros has the right gradient") {
  const From from = GENERATE(From::first, From::last);
  const auto product = [&](const auto& x) { return s::fold(std::multiplies(), 1, x, from); };
  CHECK(s::value_and_grad(product, Numbers{2, 3, 5}) == std::pair(30.0, Numbers{15, 10, 6}));
  CHECK(s::value_and_grad(product, Numbers{2, 0, 5}).second == Numbers{0, 10, 0});
  CHECK(s::value_and_grad(product, Numbers{0, 3, 0}).second == Numbers{0, 0, 0});
  CHECK(s::value_and_grad(product, Numbers{}).first == 1);
}

TEST_CASE("a fold is one entry of the tape, whatever its length") {
  CHECK(indices_taken([](const auto& x) { s::fold(kStep, 0, x); }) == 1);
  const auto scaled = [](auto state, auto x, auto scale) { return kStep(state, x) * scale; };
  CHECK(indices_taken([&](const auto& x) { s::fold(s::WithParameters{x[0], scaled}, 0, x); }) == 1);
  const auto both = [](auto state, auto x) { return std::pair(kStep(state, x), state); };
  CHECK(indices_taken([&](const auto& x) { s::map_accum(both, 0, x); }) == 1001);
}

TEST_CASE("a fold differentiates its first state and any range of elements") {
  const From from = GENERATE(From::first, From::last);
  check_gradient(
      [&](const auto& x) {
        const std::list computed{x[1] * x[2], x[0], NumberOf<decltype(x)>(2), x[0]};
        const auto first = s::fold(kStep, x[4] * x[0], std::views::drop(x, 1), from);
        return s::fold(kStep, first * x[3], computed, from) * first;
      },
      inputs());
}

TEST_CASE("states, elements and outputs may be structures") {
  const From from = GENERATE(From::first, From::last);
  const auto body = [](auto state, const auto& element) {
    const auto& [point, total] = state;
    const auto& [x, weight, y] = element;
    const std::array moved{point[1] * x, s::cos(point[0]) - y};
    return std::pair(std::pair(moved, total + weight * moved[0]), std::tuple(total * y, weight, x));
  };
  check_gradient(
      [&](const auto& x) {
        const std::vector elements{std::tuple(x[0], 2, x[1]), std::tuple(x[2], 3, x[0])};
        const auto [last, outputs] =
            s::map_accum(body, std::pair(std::array{x[3], x[4]}, 0.5), elements, from);
        const auto& [first_total, first_weight, first_x] = outputs[0];
        return last.second * last.first[1] + first_total * first_weight * first_x +
               s::square(std::get<0>(outputs[1]));
      },
      inputs());
}

TEST_CASE("what a body captures is differentiated") {
  const From from = GENERATE(From::first, From::last);
  SECTION("in some steps, beside active elements") {
    check_gradient(
        [&](const auto& x) {
          const auto scale = x[0] * x[1];
          const auto body = [&](auto state, auto element) {
            if (element > 0.5) state *= s::exp(scale * x[2]) + element;
            return std::pair(state + element, state * scale);
          };
          const auto [last, outputs] = s::map_accum(body, 1, x, from);
          return last * s::fold(kStep, 0, outputs);
        },
        inputs());
  }
  SECTION("when nothing else is active") {
    check_gradient(
        [&](const auto& x) {
          const auto body = [&](auto sum, double t) { return sum + s::square(x[0] + x[1] * t); };
          return s::fold(body, 0.0, Numbers{1, 2, 3}, from);
        },
        inputs());
  }
  SECTION("when it is the whole result, or the body changes it") {
    check_gradient(
        [&](const auto& x) {
          auto power = x[0];
          const auto body = [&](auto /*state*/, auto /*element*/) { return power *= x[1]; };
          const auto last = s::fold(body, 0, x, from);
          return last * power;
        },
        inputs());
  }
  SECTION("by loops within the body") {
    check_gradient(
        [&](const auto& x) {
          const auto body = [&](auto state, auto element) {
            return s::fold(kStep, state * element, x) * s::fold(kStep, 0, x, from);
          };
          return s::fold(body, 1, x, from);
        },
        inputs());
  }
}

TEST_CASE("parameters are differentiated, and nothing of a body is needed after its loop") {
  check_gradient(
      [](const auto& x) {
        auto gain = std::make_unique<double>(0.7);
        const auto body = [&](auto state, double t, const auto& parameters) {
          return state * parameters.first[0] + parameters.first[1] * t * *gain + parameters.second;
        };
        const std::pair parameters(std::array{x[0], x[1] * x[2]}, 2);
        const auto last = s::fold(s::WithParameters{parameters, body}, 0, Numbers{1, 2, 3});
        *gain = 0;
        return last;
      },
      inputs());
}

TEST_CASE("a body that is not generic, or a state of another kind, goes on the tape step by step") {
  check_gradient(
      [](const auto& x) {
        using T = NumberOf<decltype(x)>;
        const auto append = [](std::vector<T> all, const auto& element) {
          all.push_back(all.back() * element);
          return all;
        };
        const std::vector<T> products = s::fold(append, std::vector<T>{1}, x);
        return s::fold([](T state, T element) { return kStep(state, element); }, 0, products);
      },
      inputs());
}

TEST_CASE("an infinite slope in a part of the state that is not used does no harm") {
  const auto body = [](auto state, auto x) { return std::array{state[0] + x, sqrt(x)}; };
  const auto f = [&](const auto& x) { return s::fold(body, std::array{0.0, 0.0}, x)[0]; };
  CHECK(s::value_and_grad(f, Numbers{0, 0}).second == Numbers{1, 1});
}

TEST_CASE("loops nest in both modes") {
  const auto f = [](const auto& x) {
    const auto body = [&](auto state, auto element) {
      return std::pair(kStep(state, element) * x[1], state * element);
    };
    const auto [last, outputs] = s::map_accum(body, 1, x, From::last);
    return last * s::fold(kStep, 0, outputs);
  };
  const Numbers v{1, -2, 0.5, 0.3, -1};
  const auto forward = [&](const auto& x) { return s::jvp(f, x, v).second; };
  const auto reverse = [&](const auto& x) {
    const auto gradient = s::value_and_grad(f, x).second;
    return std::inner_product(v.begin(), v.end(), gradient.begin(), NumberOf<decltype(x)>());
  };
  const Numbers product = s::hvp(f, inputs(), v);
  check_close(product, finite_differences(forward, inputs()), 1e-8);
  check_close(s::value_and_grad(forward, inputs()).second, product, 1e-13);
  check_close(s::value_and_grad(reverse, inputs()).second, product, 1e-13);
}

}  // namespace graft::test
