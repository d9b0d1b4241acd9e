// One generic program, differentiated in every way that the two libraries offer.
#include "sdk/graph/fixtures.hpp"
#include "sdk/scalar/checks.hpp"

namespace graft::test {
namespace {

constexpr unsigned kOperations = 20;
constexpr std::size_t kInputs = 4;

/// Each keeps its result moderate, and stays within its functions' domains.
template <class T>
T operate(unsigned which, const T& a, const T& b) {
  using namespace scalar;  // For plain numbers. The others' functions are found by their types.
  // clang-format off
  switch (which) {
    case 0: return (a + b) * 0.5;
    case 1: return (a - 2 * b) / 3;
    case 2: return a * tanh(b);
    case 3: return a / (1 + square(b));
    case 4: return sin(a * b);
    case 5: return cos(a) - sigmoid(b);
    case 6: return exp(-square(a)) + expm1(sin(b));
    case 7: return log(2 + sin(a)) - log1p(square(b));
    case 8: return sqrt(1 + square(a)) - 1;
    case 9: return atan2(a, 2 + cos(b));
    case 10: return pow(2 + sin(a), cos(b)) - 1;
    case 11: return erf(a + b);
    case 12: return maximum(a, b / 2 + 0.1) - minimum(a, 0.3);
    case 13: return abs(a - 0.123) * cos(b);
    case 14: return where(a < 0.2, sin(b), a / 2);
    case 15: return asin(sin(a) / 2) * acos(cos(b) / 2);
    case 16: return tan(sin(a)) - atan(b);
    case 17: return asinh(a) - atanh(sin(b) / 2);
    case 18: return sinh(sin(a)) / cosh(b) + acosh(2 + cos(a)) - 1;
    default: return fmod(3 * a + 0.377, 2 + sin(b)) + log2(2 + cos(a)) - log10(2 + cos(b));
  }
  // clang-format on
}

/// A map_accum over `xs` and a fold over its outputs, whose bodies capture a value.
template <class T>
T loops(std::mt19937& random, const std::vector<T>& xs, const T& first, const T& captured) {
  const std::array which{random() % kOperations, random() % kOperations, random() % kOperations};
  const bool backwards = random() % 2 == 0;
  const auto step = [&]<class U>(const U& state, const U& x) {
    return operate<U>(which[0], operate<U>(which[1], state, x), captured);
  };
  const auto both = [&]<class U>(const U& state, const U& x) {
    return std::pair(step(state, x), operate<U>(which[2], x, state));
  };
  if constexpr (std::is_same_v<T, Array>) {
    const auto [last, outputs] =
        graft::map_accum(both, first, stack(xs), backwards ? From::last : From::first);
    return graft::fold(step, last, outputs);
  } else {
    using scalar::From;
    const auto [last, outputs] =
        scalar::map_accum(both, first, xs, backwards ? From::last : From::first);
    return scalar::fold(step, last, outputs);
  }
}

template <class T>
T random_program(unsigned seed, std::vector<T> values) {
  std::mt19937 random(seed);
  const auto pick = [&] { return values[random() % values.size()]; };
  for (unsigned left = 1 + random() % 12; left > 0; --left) {
    const T a = values.back();
    const T b = pick();
    if (random() % 8 == 0) {
      values.push_back(loops(random, std::vector{pick(), pick(), pick()}, a, b));
    } else {
      values.push_back(operate(random() % kOperations, a, b));
    }
  }
  return values.back() * pick();
}

}  // namespace

TEST_CASE("tapes, duals and arrays agree on random programs, to the second order") {
  static const Runtime runtime = runtime_on({"native"});
  const unsigned seed = GENERATE(range(0U, 80U));
  CAPTURE(seed);
  std::mt19937 random(seed);
  const Array x = random_array({kInputs}, random);
  const Array v = random_array({kInputs}, random);
  const Numbers point = x.to_vector<double>();
  const Numbers direction = v.to_vector<double>();

  const auto on_scalars = [&](const auto& at) {
    return random_program(seed, std::vector<NumberOf<decltype(at)>>(at.begin(), at.end()));
  };
  const auto along = [&](const auto& at) { return scalar::jvp(on_scalars, at, direction).second; };
  check_gradient(on_scalars, point);
  const auto [value, gradient] = scalar::value_and_grad(on_scalars, point);
  const double slope = inner_product(gradient, direction);
  const Numbers product = scalar::hvp(on_scalars, point, direction);
  check_close({along(point)}, {slope}, 1e-12);
  check_close(scalar::value_and_grad(along, point).second, product, 1e-12);

  const auto on_arrays = [&](const Array& at) {
    std::vector<Array> values = split(at, kInputs);
    for (Array& part : values) {
      part = reshape(part, {});
    }
    return random_program(seed, values);
  };
  const auto all_ways = [&](const Array& at, const Array& tangent) {
    const auto forward = [&](const Array& y) { return graft::jvp(on_arrays, y, tangent).second; };
    const auto reverse = [&](const Array& y) { return sum(graft::grad(on_arrays)(y) * tangent); };
    return std::array{on_arrays(at),
                      graft::grad(on_arrays)(at),
                      forward(at),
                      graft::hvp(on_arrays, at, tangent),
                      graft::grad(forward)(at),
                      graft::grad(reverse)(at)};
  };
  const std::array<Numbers, 6> expected{{{value}, gradient, {slope}, product, product, product}};
  const auto concrete = evaluate(runtime, all_ways(x, v));
  const auto symbolic = compile(runtime, all_ways)(x, v);
  for (std::size_t way = 0; way < expected.size(); ++way) {
    CAPTURE(way);
    check_close(concrete[way].to_vector<double>(), expected[way], 1e-11);
    check_close(symbolic[way].to_vector<double>(), expected[way], 1e-11);
  }
}

}  // namespace graft::test
