#include <functional>

#include "sdk/graph/fixtures.hpp"

using namespace graft;
using namespace graft::test;

namespace {

using Pair = std::array<Array, 2>;

struct Case {
  std::string name;
  Shape a, b;
  std::function<Array(const Array&, const Array&)> function;
};

std::vector<Case> cases() {
  using A = const Array&;
  const ConvolutionOptions odd{
      .stride = {2, 1}, .padding = 1, .padding_after = {0, 2}, .dilation = {1, 2}, .groups = 2};
  return {
      {"arithmetic", {2, 3}, {3}, [](A a, A b) { return (a - b) * -a / (b + 3); }},
      {"elementary", {4}, {}, [](A a, A b) { return sqrt(exp(a) + log(b + 2)) + floor(a); }},
      {"choices",
       {5},
       {5},
       [](A a, A b) { return where(a < b, abs(a), b) * maximum(a, b) + minimum(a, 0); }},
      {"activations", {6}, {6}, [](A a, A b) { return sigmoid(a) * graft::tanh(b) * relu(a + b); }},
      {"softmax", {2, 4}, {2, 4}, [](A a, A b) { return softmax(a, 0) * log_softmax(b); }},
      {"reductions",
       {3, 4},
       {3, 1},
       [](A a, A b) { return max(a * b, 1) * mean(a) + min(sum(a, 0)); }},
      {"views",
       {2, 3, 4},
       {4, 1},
       [](A a, A b) { return reshape(transpose(a, {2, 0, -2}), {4, 6}) * b; }},
      {"matmul", {2, 1, 3, 4}, {3, 4, 2}, [](A a, A b) { return matmul(a, b); }},
      {"transposed matmul",
       {4, 3},
       {2, 4},
       [](A a, A b) { return matmul(transpose(a), transpose(b)); }},
      {"convolution", {2, 4, 5, 4}, {6, 2, 3, 2}, [=](A a, A b) { return convolution(a, b, odd); }},
      {"transposed convolution",
       {2, 6, 2, 3},
       {6, 2, 3, 2},
       [=](A a, A b) { return transposed_convolution(a, b, odd, {1, 0}); }},
      {"max_pool",
       {1, 2, 5, 5},
       {},
       [](A a, A b) { return max_pool(a * b, 3, {.stride = 2, .padding = 1}); }},
      {"average_pool",
       {2, 2, 7},
       {},
       [](A a, A b) {
         return average_pool(a * b, 3, {.padding = 1, .dilation = 2}) +
                average_pool(a, 4, {.padding = 1}, true);
       }},
      {"lrn", {2, 5, 3}, {}, [](A a, A b) { return lrn(a * b, {.size = 4, .alpha = 2}); }},
      {"circular",
       {5},
       {5},
       [](A a, A b) {
         return sin(a) * cos(b) + tan(a) + asin(a) * acos(b) + atan(a) * atan2(a, b);
       }},
      {"hyperbolic",
       {5},
       {5},
       [](A a, A b) { return sinh(a) * cosh(b) + asinh(a) * acosh(b + 3) + atanh(a * b); }},
      {"powers",
       {5},
       {5},
       [](A a, A b) { return pow(a + 2, b) + expm1(a) * log1p(b) + erf(a) + fmod(3 * a, b + 2); }},
      {"products",
       {3, 4, 2},
       {4, 1},
       [](A a, A b) { return prod(a, {0, 2}) + cumprod(b * 2, 0) * cumsum(b, 0); }},
      {"statistics",
       {3, 4},
       {4},
       [](A a, A b) {
         return var(a, 0) * logsumexp(b) + norm(a, 0) * norm(b) + norm_1(a) * norm_inf(b);
       }},
      {"vectors", {3, 4}, {4}, [](A a, A b) { return outer(matmul(a, b), b) * dot(b, b); }},
      {"slices",
       {4, 5},
       {2, 2},
       [](A a, A b) {
         return concatenate({slice(slice(a, 0, {.step = -2}), 1, {1, -1}), flip(b, 1)}, 1);
       }},
      {"padding",
       {2, 3},
       {3, 4},
       [](A a, A b) { return stack({pad(a, {1, 0}, {0, 1}, 2), b}, -1); }},
      {"indexing",
       {4, 3},
       {3, 3},
       [](A a, A b) {
         const Array rows = Array::from<int>({3}, {2, -2, 0});
         return take(scatter_add(a, rows, b), rows, 1);
       }},
  };
}

/// Compares the gradient with a central difference along a random direction.
void check_gradient(const std::function<Array(const Pair&)>& function, const Pair& at,
                    std::mt19937& random) {
  constexpr double kStep = 1e-6;
  const Runtime runtime = runtime_on({"reference"});
  const Pair gradient = grad(function)(at);
  for (std::size_t i = 0; i < at.size(); ++i) {
    const Array direction = random_array(at[i].shape(), random);
    const auto moved = [&](double step) {
      Pair point = at;
      point[i] = point[i] + step * direction;
      return function(point);
    };
    CHECK(gradient[i].shape() == at[i].shape());
    CHECK(distance(values_of(runtime, sum(gradient[i] * direction)),
                   values_of(runtime, (moved(kStep) - moved(-kStep)) / (2 * kStep))) < 1e-7);
  }
}

}  // namespace

TEST_CASE("first and second derivatives agree with finite differences") {
  std::mt19937 random(1);
  for (const Case& example : cases()) {
    INFO(example.name);
    const Pair at{random_array(example.a, random), random_array(example.b, random)};
    const Array weights = random_array(example.function(at[0], at[1]).shape(), random);
    const auto scalar = [&](const Pair& p) {
      return sum(square(example.function(p[0], p[1])) * weights);
    };
    check_gradient(scalar, at, random);
    const auto of_gradient = [&](const Pair& p) {
      const Pair gradient = grad(scalar)(p);
      return sum(square(gradient[0])) + sum(square(gradient[1]));
    };
    check_gradient(of_gradient, at, random);
  }
}

TEST_CASE("forward mode agrees with finite differences, and is the transpose of reverse mode") {
  constexpr double kStep = 1e-6;
  const Runtime runtime = runtime_on({"reference"});
  std::mt19937 random(3);
  for (const Case& example : cases()) {
    INFO(example.name);
    const auto function = [&](const Pair& p) { return example.function(p[0], p[1]); };
    const Pair x{random_array(example.a, random), random_array(example.b, random)};
    const Pair v{random_array(example.a, random), random_array(example.b, random)};
    const auto moved = [&](double step) {
      return function({x[0] + step * v[0], x[1] + step * v[1]});
    };
    const Array jv = jvp(function, x, v).second;
    CHECK(distance(values_of(runtime, jv),
                   values_of(runtime, (moved(kStep) - moved(-kStep)) / (2 * kStep))) < 1e-7);
    const Array w = random_array(jv.shape(), random);
    const Pair wj = vjp(function, x).second(w);
    CHECK(distance(values_of(runtime, sum(jv * w)),
                   values_of(runtime, sum(v[0] * wj[0]) + sum(v[1] * wj[1]))) < 1e-13);
  }
}

TEST_CASE("vmap gives what each member gives alone, for every operation and its gradient") {
  const Runtime runtime = runtime_on({"native"});
  std::mt19937 random(4);
  for (const Case& example : cases()) {
    const auto all = [&](const Pair& p) {
      const auto [y, pull] = vjp([&](const Pair& q) { return example.function(q[0], q[1]); }, p);
      const Pair gradient = pull(y);
      return concatenate(
          {reshape(y, {-1}), reshape(gradient[0], {-1}), reshape(gradient[1], {-1})});
    };
    const Pair p{random_array(example.a, random), random_array(example.b, random)};
    const Pair q{random_array(example.a, random), random_array(example.b, random)};
    const Pair both{stack({p[0], q[0]}), stack({p[1], q[1]})};
    const auto check = [&](const Array& actual, const Pair& second) {
      CHECK(distance(values_of(runtime, actual), values_of(runtime, stack({all(p), all(second)}))) <
            1e-12);
    };
    INFO(example.name);
    check(vmap(all)(both), q);
    check(vmap([&](const Array& a) { return all({a, p[1]}); })(both[0]), {q[0], p[1]});
    check(vmap([&](const Array& b) { return all({p[0], b}); })(both[1]), {p[0], q[1]});
  }
}

TEST_CASE("six capabilities give every operation and its gradient") {
  const Runtime reference = runtime_on({"reference"});
  const Runtime other = runtime_on({GENERATE("subset", "native")});
  std::mt19937 random(2);
  for (const Case& example : cases()) {
    INFO(example.name << " on " << other.backends()[0].name());
    const Pair at{random_array(example.a, random), random_array(example.b, random)};
    const Pair gradient =
        grad([&](const Pair& p) { return sum(square(example.function(p[0], p[1]))); })(at);
    for (const Array& result : {example.function(at[0], at[1]), gradient[0], gradient[1]}) {
      CHECK(distance(values_of(other, result), values_of(reference, result)) < 1e-12);
    }
  }
}

TEST_CASE("lowered pooling picks the same winner among ties, NaN and padding") {
  const Array x = Array::from<double>({1, 1, 8}, {-INFINITY, -INFINITY, 2, 2, 1, NAN, NAN, 0});
  const Array gradient =
      grad([](const Array& a) { return sum(max_pool(a, 3, {.padding = 1})); })(x);
  CHECK(values_of(runtime_on({GENERATE("reference", "subset")}), gradient) ==
        Doubles{1, 0, 1, 0, 0, 1, 0, 0});
}

TEST_CASE("products and norms have gradients at zero") {
  const Runtime runtime = runtime_on({"reference"});
  const auto at = [&](auto function, std::initializer_list<double> x) {
    return values_of(runtime, grad(function)(Array::from({3}, x)));
  };
  const auto product = [](const Array& x) { return prod(x); };
  CHECK(at(product, {2, 0, 5}) == Doubles{0, 10, 0});
  CHECK(at(product, {0, 0, 5}) == Doubles{0, 0, 0});
  CHECK(at([](const Array& x) { return sum(cumprod(x)); }, {2, 0, 5}) == Doubles{1, 12, 0});
  CHECK(at([](const Array& x) { return norm(x) + norm(x, 0); }, {0, 0, 0}) == Doubles{0, 0, 0});
  CHECK(at([](const Array& x) { return sum(sinh(x) + asinh(x) + pow(x, 0)); }, {0, 0, 0}) ==
        Doubles{2, 2, 2});
}

TEST_CASE("a gradient has the structure of its argument") {
  struct Model {
    Array scale;
    std::vector<Array> terms;
    Array unused;
  };
  const auto loss = [](const Model& m, const Array& x) {
    return m.scale * (m.terms[0] + 2 * m.terms[1]) * x;
  };
  const Runtime runtime = runtime_on({"reference"});
  const Array one = ones({});
  const auto [value, gradient] =
      compile(runtime, value_and_grad(loss))(Model{one, {one, one}, ones({2})}, full({}, 5));
  CHECK(value.item<float>() == 15);
  CHECK(gradient.scale.item<float>() == 15);
  CHECK(gradient.terms[0].item<float>() == 5);
  CHECK(gradient.terms[1].item<float>() == 10);
  CHECK(gradient.unused.to_vector<float>() == std::vector<float>{0, 0});
}

TEST_CASE("derivatives see only their own variable") {
  const Runtime runtime = runtime_on({"reference"});
  const Array three = full({}, 3);
  // d/dx (x * d/dy (x + y)) is 1, and 2 if the inner derivative takes x for y.
  const auto outer = [](const Array& x) {
    return x * grad([&](const Array& y) { return x + y; })(x);
  };
  CHECK(values_of(runtime, grad(outer)(three)) == Doubles{1});
  CHECK(values_of(runtime, grad([](const Array& x) { return x * stop_gradient(x); })(three)) ==
        Doubles{3});
  CHECK_THROWS_WITH(grad(relu)(ones({2})),
                    ContainsSubstring("must give one float, not float32 [2]"));
}

TEST_CASE("a differentiated function may call a compiled one and branch on its data") {
  const Runtime runtime = runtime_on({"reference"});
  const auto squared = compile(runtime, square);
  const auto piecewise =
      grad([&](const Array& x) { return evaluate(runtime, x > 0).item<bool>() ? squared(x) : -x; });
  CHECK(values_of(runtime, piecewise(full({}, 3))) == Doubles{6});
  CHECK(values_of(runtime, piecewise(full({}, -3))) == Doubles{-1});
}

TEST_CASE("a shared value is differentiated once") {
  const auto doubled = [](Array x) {
    for (int i = 0; i < 100; ++i) {
      x = x + x;
    }
    return x;
  };
  CHECK(values_of(runtime_on({"reference"}), grad(doubled)(ones({}))) == Doubles{0x1p100});
}
