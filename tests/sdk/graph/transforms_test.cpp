// Jacobians, Hessians, custom rules, vmap, build and formulas, against values worked by hand.
#include "sdk/graph/fixtures.hpp"

using namespace graft;
using namespace graft::test;

namespace {

using A = const Array&;

Doubles values(A x) {
  static const Runtime kRuntime = runtime_on({"native"});
  return values_of(kRuntime, x);
}

Array real(double value) { return Array::from<double>({}, {value}); }

struct Point {
  Array x, y, z;
};

Array angle_and_product(const Point& p) {
  const Array w = p.x * sin(p.y);
  return atan2(p.z, w) + p.z * w;
}

}  // namespace

TEST_CASE("every way gives the known gradient of atan2(z, w) + z w") {
  const Doubles expected{2.4396285219055063, -1.953374825727421, 0.9654825811012627};
  const Point at{real(1.1), real(2.2), real(3.3)};
  const auto gradient = grad(angle_and_product);
  for (const Point& found :
       {gradient(at), compile(runtime_on({"native"}), gradient)(at), symbolic(gradient, at)(at),
        vjp(angle_and_product, at).second(real(1)), jacobian(angle_and_product, Mode::forward)(at),
        jacobian(angle_and_product, Mode::reverse)(at)}) {
    CHECK(distance(values(stack({found.x, found.y, found.z})), expected) < 1e-15);
  }
  const Array along_y = jvp(angle_and_product, at, {real(0), real(1), real(0)}).second;
  CHECK(distance(values(along_y), {expected[1]}) < 1e-15);
}

TEST_CASE("a Jacobian has the result's axes before the argument's, in either mode") {
  const Mode mode = GENERATE(Mode::cheaper, Mode::forward, Mode::reverse);
  const Array a = Array::from<double>({2, 3}, {1, 2, 3, 4, 5, 6});
  const Array x = Array::from<double>({3}, {1, 10, 100});
  CHECK(values(jacobian([&](A v) { return matmul(a, v); }, mode)(x)) == values(a));
  const Array by_matrix = jacobian([](A m, A v) { return matmul(m, v); }, mode)(a, x);
  CHECK(by_matrix.shape() == Shape{2, 2, 3});
  CHECK(values(by_matrix) == Doubles{1, 10, 100, 0, 0, 0, 0, 0, 0, 1, 10, 100});

  using Pair = std::pair<Array, Array>;
  const auto blocks = jacobian([](const Pair& p) { return Pair(p.first * p.second, p.first); },
                               mode)(Pair(real(2), x));
  CHECK(values(blocks[0].first) == Doubles{1, 10, 100});
  CHECK(values(blocks[0].second) == Doubles{2, 0, 0, 0, 2, 0, 0, 0, 2});
  CHECK(values(blocks[1].second) == Doubles{0, 0, 0});
}

TEST_CASE("the Hessian of Rosenbrock's function, whole and times a vector") {
  const auto rosenbrock = [](A p) {
    const Array x = member_of(p, 0);
    return square(1 - x) + 100 * square(member_of(p, 1) - square(x));
  };
  const Array at = Array::from<double>({2}, {1, 1});
  CHECK(values(hessian(rosenbrock)(at)) == Doubles{802, -400, -400, 200});
  CHECK(values(hvp(rosenbrock, at, Array::from<double>({2}, {1, 2}))) == Doubles{2, 0});
}

TEST_CASE("nested derivatives keep their perturbations apart, in any order of modes") {
  using Function = std::function<Array(A)>;
  using Derivative = Array (*)(const Function&, A);
  const Derivative forward = [](const Function& f, A x) { return jvp(f, x, ones_like(x)).second; };
  const Derivative reverse = [](const Function& f, A x) { return grad(f)(x); };
  for (const Derivative outer : {forward, reverse}) {
    for (const Derivative inner : {forward, reverse}) {
      CHECK(values(outer([&](A x) { return x * inner([&](A y) { return x + y; }, x); }, real(3))) ==
            Doubles{1});
      CHECK(values(outer([&](A x) { return x * inner([&](A y) { return x * y * y; }, x); },
                         real(3))) == Doubles{54});
      const Function fifth = [](A x) { return x * x * x * x * x; };
      const Function second = [&](A x) { return outer([&](A y) { return inner(fifth, y); }, x); };
      CHECK(values(inner([&](A x) { return outer(second, x); }, real(2))) == Doubles{240});
    }
    CHECK(values(outer([](A x) { return x * stop_gradient(x); }, real(3))) == Doubles{3});
  }
}

TEST_CASE("a tangent or a cotangent of the wrong kind is refused") {
  CHECK_THROWS_WITH(jvp(square, ones({2}), ones({3})),
                    ContainsSubstring("jvp: the tangent is float32 [3], and must be float32 [2]"));
  CHECK_THROWS_WITH(vjp(square, ones({2})).second(ones({2}, DType::f64)),
                    ContainsSubstring("vjp: the cotangent is float64 [2]"));
}

TEST_CASE("a custom rule serves both modes, higher orders, batches and loops") {
  int traces = 0;
  // Not the true derivative, so that the rule shows.
  const auto function = [](A x) { return x * x; };
  const auto rule = [&](A x, A y, A d) {
    ++traces;
    return d * (y + x);
  };
  using Function = std::function<Array(A)>;
  const Function f =
      GENERATE(false, true) ? Function(custom_vjp(function, rule)) : custom_jvp(function, rule);
  const Array three = real(3);
  CHECK(values(f(three)) == Doubles{9});
  CHECK(traces == 0);
  CHECK(values(grad(f)(three)) == Doubles{12});
  CHECK(values(jvp(f, three, real(2)).second) == Doubles{24});
  CHECK(values(grad(grad(f))(three)) == Doubles{13});
  CHECK(values(grad(symbolic(f, three))(three)) == Doubles{12});
  const Array x = Array::from<double>({2}, {1, 2});
  CHECK(values(grad([&](A v) { return sum(vmap(f)(v)); })(x)) == Doubles{2, 6});
  const auto twice = [&](A start) {
    return fold([&](A c, A /*t*/) { return f(c); }, start, arange(2));
  };
  CHECK(values(grad(twice)(three)) == Doubles{12 * 90});
}

TEST_CASE("what a function with a custom rule captures is differentiated as usual") {
  const auto scaled = [](A w, A x) {
    return custom_vjp([&](A v) { return w * v * v; },
                      [&](A /*v*/, A /*y*/, A dy) { return dy * w; })(x);
  };
  const auto of_both = [&](const std::array<Array, 2>& p) { return scaled(p[0], p[1]); };
  const auto [by_w, by_x] = grad(of_both)(std::array{real(5), real(3)});
  CHECK(values(stack({by_w, by_x})) == Doubles{9, 5});
  const auto wrong = custom_vjp(square, [](A /*x*/, A /*y*/, A dy) { return sum(dy); });
  CHECK_THROWS_WITH(vjp(wrong, ones({2})), ContainsSubstring("its gradient is float32 []"));
}

TEST_CASE("vmap and build become operations on whole arrays") {
  const Runtime runtime = runtime_on({"native"});
  const Array w = Array::from<double>({2, 2}, {1, 2, 3, 4});
  const auto layer = compile(runtime, vmap([&](A x) { return matmul(w, x); }));
  const Array rows = Array::from<double>({3, 2}, {1, 0, 0, 1, 1, 1});
  CHECK(layer(rows).to_vector<double>() == Doubles{1, 3, 2, 4, 3, 7});
  CHECK(steps_of(layer.program(rows)) == std::vector<std::string>{"gemm@native"});
  CHECK(values(vmap([&](A /*x*/) { return sum(w); })(rows)) == Doubles{10, 10, 10});
  CHECK(vmap(square)(zeros({0, 2})).shape() == Shape{0, 2});
  CHECK_THROWS_WITH(vmap(std::plus())(rows, w), ContainsSubstring("vmap: the arrays to slice"));

  CHECK(values(build({2, 3}, [](A i, A j) { return 10 * i + j; })) == Doubles{0, 1, 2, 10, 11, 12});
  const auto turned = [](A m) {
    return build({2, 3}, [&](A i, A j) { return take(take(m, j), i); });
  };
  CHECK(values(turned(rows)) == values(transpose(rows)));
  CHECK(values(grad([&](A m) { return sum(square(turned(m))); })(rows)) == values(2 * rows));
  CHECK(build({4}, [&](A i) { return w * cast(i, DType::f64); }).shape() == Shape{4, 2, 2});
}

TEST_CASE("a formula is simplified, and printed with its shared terms named") {
  const auto f = [](A x) {
    const Array w = sin(x) * 1;
    return w * w - (x - 2);
  };
  CHECK(to_string(symbolic(f, real(0))) ==
        "(x0: float64 []) {\n  t0 = sin(x0)\n  return t0 * t0 - (x0 - 2)\n}");
  CHECK(to_string(symbolic(grad([](A x) { return sum(exp(x) * x); }), zeros({3}))) ==
        "(x0: float32 [3]) {\n  t0 = exp(x0)\n  return t0 + x0 * t0\n}");
  const auto sums = [](A x) { return scan(std::plus(), zeros({}), x); };
  CHECK(to_string(symbolic(sums, zeros({3}))) ==
        "(x0: float32 [3]) {\n"
        "  t1 = loop(0, x0, 3 steps from the first, 1 carried, 1 sliced) (x1: float32 [], x2: "
        "float32 []) {\n"
        "    t0 = x1 + x2\n    return t0, t0\n  }\n  return t1[1]\n}");
}

TEST_CASE("a formula is traced once, runs on any backend and can be differentiated") {
  int traces = 0;
  const Array scale = real(5);
  const auto formula = symbolic(
      [&](A x) {
        ++traces;
        return scale * x * stop_gradient(x);
      },
      real(0));
  for (const char* backend : {"reference", "native", "subset"}) {
    CHECK(compile(runtime_on({backend}), formula)(real(2)).item<double>() == 20);
  }
  CHECK(values(grad(formula)(real(2))) == Doubles{10});
  CHECK(traces == 1);
  CHECK_THROWS_WITH(formula(ones({2})), ContainsSubstring("must be float64 [] like the example"));
}

TEST_CASE("doubling a shared value 100 times makes a derivative of 100 operations") {
  const auto doubled = [](Array x) {
    x = sin(x);
    for (int i = 0; i < 100; ++i) {
      x = x + x;
    }
    return x;
  };
  const auto forward = symbolic([&](A x) { return jvp(doubled, x, x).second; }, real(0));
  const auto reverse = symbolic(grad(doubled), real(0));
  CHECK(forward.operation_count() == 102);
  CHECK(reverse.operation_count() == 102);
  CHECK(to_string(reverse).size() < 3000);
  CHECK(values(reverse(real(0))) == Doubles{0x1p100});
}

TEST_CASE("the gradients of slices are laid side by side, whether or not they overlap") {
  const auto parts = [](A x) {
    const std::vector<Array> halves = split(x, 2);
    return sum(halves[0] * halves[1]);
  };
  const Array x = Array::from<double>({4}, {1, 2, 3, 4});
  CHECK(values(grad(parts)(x)) == Doubles{3, 4, 1, 2});
  CHECK(compile(runtime_on({"native"}), grad(parts)).program(x).steps().size() <= 2);
  const auto windows = [](A v) {
    return sum(slice(v, 0, {0, 2}) * slice(v, -1, {1, 3}) + slice(v, 0, {0, 2})) +
           sum(slice(v, 0, {.step = 2}));
  };
  CHECK(values(grad(windows)(x)) == Doubles{4, 5, 3, 0});
}
