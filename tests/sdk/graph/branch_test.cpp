#include <algorithm>

#include "sdk/graph/fixtures.hpp"

using namespace graft;
using namespace graft::test;

using A = const Array&;

TEST_CASE("cond runs one side, and the other's NaN reaches no derivative") {
  const Runtime runtime = runtime_on({GENERATE("native", "subset")});
  const auto f = [](A x) {
    return cond(x > 0, [](A y) { return y * sqrt(y); }, [&](A y) { return x * y; }, x);
  };
  const auto all = [&](A x) {
    return stack({f(x), grad(f)(x), jvp(f, x, ones_like(x)).second, grad(grad(f))(x)});
  };
  const auto compiled = compile(runtime, all);
  CHECK(compiled(full({}, 4, DType::f64)).to_vector<double>() == Doubles{8, 3, 3, 0.375});
  CHECK(compiled(full({}, -3, DType::f64)).to_vector<double>() == Doubles{9, -6, -6, 2});

  const Array x = Array::from<double>({2}, {4, -3});
  CHECK(values_of(runtime, vmap(all)(x)) == Doubles{8, 3, 3, 0.375, 9, -6, -6, 2});
  CHECK(values_of(runtime, grad([&](A y) { return sum(vmap(f)(y)); })(x)) == Doubles{3, -6});

  const Program program = compile(runtime, f).program(member_of(x, 0));
  const Tensor negative = Tensor::from<double>({}, {-3});
  const std::vector<double> seconds = program.time_steps(std::array{&negative});
  for (std::size_t i = 0; i < seconds.size(); ++i) {
    if (program.steps()[i].parent) CHECK((seconds[i] > 0) == program.steps()[i].is_in_else);
  }
}

TEST_CASE("branches nest, hold loops and take a batch that shares their predicate") {
  const Runtime runtime = runtime_on({"native"});
  const auto f = [](A x, A mode) {
    const auto inner = [&] {
      return cond(mode > 1, [&] { return product_of(x); }, [] { return full({}, 7, DType::f64); });
    };
    return cond(mode > 0, inner, [&] { return sum(x); });
  };
  const auto compiled = compile(runtime, [&](A rows, A mode) {
    const auto [values, gradients] = vmap([&](A x) { return value_and_grad(f)(x, mode); })(rows);
    return concatenate({values, reshape(gradients, {-1})});
  });
  const Array rows = Array::from<double>({2, 2}, {2, 3, 4, 5});
  CHECK(compiled(rows, full({}, 0)).to_vector<double>() == Doubles{5, 9, 1, 1, 1, 1});
  CHECK(compiled(rows, full({}, 1)).to_vector<double>() == Doubles{7, 7, 0, 0, 0, 0});
  CHECK(compiled(rows, full({}, 2)).to_vector<double>() == Doubles{6, 20, 3, 2, 5, 4});
}

TEST_CASE("a side's work that needs nothing from outside stays in that side") {
  const auto f = [](A x) {
    // It is too large to be computed while compiling.
    const auto waves = [&] { return sum(x * cumsum(sin(arange(1 << 17, DType::f32)))); };
    return cond(x > 0, waves, [&] { return -x; });
  };
  const Runtime runtime = runtime_on({"native"});
  const auto check = [&](const auto& function) {
    const Program program = compile(runtime, function).program(ones({}));
    INFO(to_string(program));
    CHECK(std::ranges::count(steps_of(program), "scan@native") == 1);
    for (const StepInfo& step : program.steps()) {
      if (step.capability == "scan") CHECK(step.parent.has_value());
    }
  };
  check(f);
  check(grad(f));
  check([&](A x) { return cond(x < 9, f, [](A y) { return y; }, x); });
  check([&](A x) { return fold([&](A carry, A /*step*/) { return f(carry); }, x, arange(3)); });
}

TEST_CASE("a branch that makes no sense is refused where it is written") {
  const Array x = ones({3, 2});
  const auto same = [&] { return Array(x); };
  CHECK_THROWS_WITH(cond(x > 0, same, same), ContainsSubstring("must be one bool"));
  CHECK_THROWS_WITH(cond(sum(x) > 0, same, [&] { return sum(x); }),
                    ContainsSubstring("the result for false is float32 []"));
}
