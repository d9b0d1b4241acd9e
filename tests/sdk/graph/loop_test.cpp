// What a loop should give comes from the same C++ loop, unrolled into the graph.
#include <functional>
#include <thread>

#include "core/async_runtime.hpp"
#include "sdk/graph/fixtures.hpp"

using namespace graft;
using namespace graft::test;

namespace {

using A = const Array&;
using Arrays = std::vector<Array>;
using Names = std::vector<std::string>;
using Step = std::function<std::pair<Arrays, Arrays>(const Arrays& carry, const Arrays& slice)>;
using Looper = std::pair<Arrays, Arrays> (*)(const Step&, const Arrays&, const Arrays&, From);

std::pair<Arrays, Arrays> looped(const Step& step, const Arrays& initial, const Arrays& inputs,
                                 From from) {
  return map_accum(step, initial, inputs, from);
}

std::pair<Arrays, Arrays> unrolled(const Step& step, const Arrays& initial, const Arrays& inputs,
                                   From from) {
  const std::int64_t length = inputs[0].extent(0);
  Arrays carry = initial;
  std::vector<Arrays> outputs;
  for (std::int64_t turn = 0; turn < length; ++turn) {
    const std::int64_t t = from == From::first ? turn : length - 1 - turn;
    Arrays slices;
    slices.reserve(inputs.size());
    for (const Array& input : inputs) {
      slices.push_back(member_of(input, t));
    }
    const auto [next, output] = step(carry, slices);
    carry = next;
    outputs.resize(output.size(), Arrays(length));
    for (std::size_t i = 0; i < output.size(); ++i) {
      outputs[i][t] = output[i];
    }
  }
  Arrays stacked;
  stacked.reserve(outputs.size());
  for (const Arrays& output : outputs) {
    stacked.push_back(stack(output));
  }
  return {carry, stacked};
}

/// A function of some arrays, written around one way to loop.
struct Case {
  std::string name;
  std::vector<Shape> shapes;
  std::function<std::pair<Arrays, Arrays>(const Arrays&, Looper, From)> function;
};

using Both = std::pair<Arrays, Arrays>;
using In = const Arrays&;

Both lstm(In a, Looper loop, From from) {
  const auto step = [&](In c, In x) {
    const Arrays z = split(matmul(x[0], a[2]) + a[3] + matmul(c[0], transpose(a[4])), 4, -1);
    const Array cell = sigmoid(z[0]) * c[1] + sigmoid(z[1]) * graft::tanh(z[2]);
    const Array hidden = sigmoid(z[3]) * graft::tanh(cell);
    return Both{{hidden, cell}, {hidden, log_softmax(matmul(hidden, a[4].extent(0) * a[2]))}};
  };
  return loop(step, {a[1], zeros_like(a[1])}, {a[0]}, from);
}

Both nested(In a, Looper loop, From from) {
  const auto outer = [&](In c, In row) {
    const auto inner = [&](In d, In x) { return Both{{sin(d[0] * x[0]) + c[0] * a[1]}, {d[0]}}; };
    const auto [last, history] = loop(inner, c, row, From::last);
    return Both{{last[0] * a[1]}, history};
  };
  return loop(outer, {a[1]}, {a[0]}, from);
}

/// Runge-Kutta steps of the Lotka-Volterra equations, whose gradient is too long for one Map.
Both integration(In a, Looper loop, From from) {
  const auto slope = [&](In y) {
    return Arrays{y[0] * (a[1] - a[2] * y[1]), y[1] * (a[2] * y[0] - sin(a[1]))};
  };
  const auto step = [&](In y, In h) {
    const auto ahead = [&](A time, In k) { return Arrays{y[0] + time * k[0], y[1] + time * k[1]}; };
    const Arrays p = slope(y);
    const Arrays q = slope(ahead(h[0] / 2, p));
    const Arrays r = slope(ahead(h[0] / 2, q));
    const Arrays s = slope(ahead(h[0], r));
    return Both{ahead(h[0] / 6, {p[0] + 2 * (q[0] + r[0]) + s[0], p[1] + 2 * (q[1] + r[1]) + s[1]}),
                {p[0]}};
  };
  return loop(step, {a[1], a[2]}, {a[0]}, from);
}

std::vector<Case> cases() {
  return {
      {"product",
       {{5}, {}},
       [](In a, Looper loop, From from) {
         return loop([](In c, In x) { return Both{{c[0] * x[0]}, {c[0]}}; }, {a[1]}, {a[0]}, from);
       }},
      {"not associative, with captures",
       {{4, 3}, {3}, {}},
       [](In a, Looper loop, From from) {
         const auto step = [&](In c, In x) {
           const Array next = sin(c[0] * a[2]) * x[0] + exp(a[1]) * x[1];
           return Both{{next}, {next, next * c[0], x[0], a[1]}};
         };
         return loop(step, {a[1]}, {a[0], sum(a[0], 1)}, from);
       }},
      {"carries that pass values on",
       {{5, 2}, {2}},
       [](In a, Looper loop, From from) {
         const auto step = [&](In c, In x) {
           return Both{{c[1], c[2] * c[0], x[0], a[1], c[4], c[5] + 1},
                       {c[3], cast(c[5], DType::f64) * c[4]}};
         };
         const Array one = ones_like(a[1]);
         return loop(step, {one, one, one, one, a[1], zeros({}, DType::i32)}, {a[0]}, from);
       }},
      {"lstm", {{3, 2, 2}, {2, 2}, {2, 8}, {8}, {8, 2}}, lstm},
      {"matrix and vector",
       {{4, 3}, {3, 3}},
       [](In a, Looper loop, From from) {
         const auto step = [&](In c, In x) {
           const Array next = graft::tanh(matmul(a[1], c[0]) + matmul(flip(c[0], 0), a[1]) * x[0]);
           return Both{{next, transpose(c[1]) * dot(next, x[0])}, {reshape(c[1], {9}), norm(next)}};
         };
         return loop(step, {member_of(a[0], 0), a[1]}, {a[0]}, from);
       }},
      {"indices",
       {{4, 2}},
       [](In a, Looper loop, From from) {
         const auto step = [&](In c, In t) {
           const Array row = take(a[0], remainder(t[0] + argmax(c[0], 0), 4));
           return Both{{softmax(c[0] + row)}, {take(a[0], 3 - t[0]) * c[0]}};
         };
         return loop(step, {member_of(a[0], 1)}, {arange(4)}, from);
       }},
      {"no carry",
       {{3, 2, 2}, {2, 2}},
       [](In a, Looper loop, From from) {
         return loop([&](In /*c*/, In x) { return Both{{}, {matmul(a[1], sin(x[0]))}}; }, {},
                     {a[0]}, from);
       }},
      {"nested", {{3, 2}, {}}, nested},
      {"integration", {{3}, {}, {}}, integration},
      {"a state and a total",
       {{6}, {}},
       [](In a, Looper loop, From from) {
         const auto step = [&](In c, In x) {
           const Array h = graft::tanh(a[1] * c[0] + x[0]);
           return Both{{h, c[1] + h * h, where(h > 0, c[2], c[0])}, {}};
         };
         return loop(step, {a[1], a[1], a[1]}, {a[0]}, from);
       }},
      {"a branch inside",
       {{5, 2}, {2}},
       [](In a, Looper loop, From from) {
         const auto step = [&](In c, In x) {
           const auto grow = [&] { return c[0] * x[0] + a[1]; };
           const auto turn = [&] { return cos(c[0]) * a[1]; };
           const Array up = sum(x[0]) > 0;
           return Both{{loop == looped ? cond(up, grow, turn) : where(up, grow(), turn())}, {c[0]}};
         };
         return loop(step, {a[1]}, {a[0]}, from);
       }},
  };
}

/// All of a case's results, as one vector of floats.
auto flattened(const Case& example, Looper loop, From from) {
  return [=](In arguments) {
    const auto [last, stacked] = example.function(arguments, loop, from);
    Arrays parts;
    for (const Arrays& arrays : {last, stacked}) {
      for (const Array& array : arrays) {
        parts.push_back(cast(reshape(array, {-1}), DType::f64));
      }
    }
    return concatenate(parts);
  };
}

Arrays random_arrays(const std::vector<Shape>& shapes, std::mt19937& random) {
  Arrays arrays;
  arrays.reserve(shapes.size());
  for (const Shape& shape : shapes) {
    arrays.push_back(random_array(shape, random));
  }
  return arrays;
}

/// `transform(f, x, v)` must give the same for each loop as for its unrolled form.
template <class Transform>
void check_cases(const Runtime& runtime, const Transform& transform) {
  const Runtime oracle = runtime_on({"reference"});
  std::mt19937 random(7);
  for (const Case& example : cases()) {
    for (const From from : {From::first, From::last}) {
      INFO(example.name << (from == From::first ? "" : ", from the last") << " on "
                        << runtime.backends()[0].name());
      const Arrays x = random_arrays(example.shapes, random);
      const Arrays v = random_arrays(example.shapes, random);
      const Arrays actual = evaluate(runtime, transform(flattened(example, looped, from), x, v));
      const Arrays expected = evaluate(oracle, transform(flattened(example, unrolled, from), x, v));
      for (std::size_t i = 0; i < expected.size(); ++i) {
        CHECK(actual[i].shape() == expected[i].shape());
        CHECK(distance(values_of(oracle, actual[i]), values_of(oracle, expected[i])) < 1e-11);
      }
    }
  }
}

template <class Function>
auto scalar_of(const Function& function) {
  return [=](In x) {
    const Array y = function(x);
    return sum(sin(y + cast(arange(y.size()), DType::f64)));
  };
}

}  // namespace

TEST_CASE("a loop gives the values and gradients of its unrolled form") {
  check_cases(runtime_on({GENERATE("reference", "native", "subset")}),
              [](const auto& f, In x, In /*v*/) {
                Arrays all = grad(scalar_of(f))(x);
                all.push_back(f(x));
                return all;
              });
}

TEST_CASE("a loop differentiates forwards, and twice in any order") {
  const Runtime runtime = runtime_on({"native"});
  check_cases(runtime, [](const auto& f, In x, In v) {
    const auto [y, dy] = jvp(f, x, v);
    return Arrays{y, dy};
  });
  check_cases(runtime, [](const auto& f, In x, In v) { return hvp(scalar_of(f), x, v); });
  check_cases(runtime, [](const auto& f, In x, In v) {
    return grad([&](In at) { return jvp(scalar_of(f), at, v).second; })(x);
  });
  check_cases(runtime, [](const auto& f, In x, In v) {
    return grad([&](In at) { return sum(grad(scalar_of(f))(at)[0] * v[0]); })(x);
  });
}

TEST_CASE("a loop and its gradient take a batch, in any of their arguments") {
  check_cases(runtime_on({"native"}), [](const auto& f, In x, In v) {
    Arrays all;
    for (const std::size_t varied : {std::size_t{0}, x.size() - 1}) {
      const auto of_one = [&](A member) {
        Arrays arguments = x;
        arguments[varied] = member;
        return std::pair(f(arguments), grad(scalar_of(f))(arguments).back());
      };
      const auto [values, gradients] = vmap(of_one)(stack({x[varied], v[varied]}));
      all.insert(all.end(), {values, gradients});
    }
    return all;
  });
}

TEST_CASE("fold, scan and map_accum run from either end") {
  const Runtime runtime = runtime_on({GENERATE("native", "subset")});
  const Array digits = Array::from<int>({3}, {1, 2, 3});
  const Array zero = zeros({}, DType::i32);
  const auto append = [](A number, A digit) { return number * 10 + digit; };
  CHECK(values_of(runtime, fold(append, zero, digits)) == Doubles{123});
  CHECK(values_of(runtime, fold(append, zero, digits, From::last)) == Doubles{321});
  CHECK(values_of(runtime, scan(append, zero, digits)) == Doubles{1, 12, 123});
  CHECK(values_of(runtime, scan(append, zero, digits, From::last)) == Doubles{321, 32, 3});

  struct Numbers {
    Array previous, current;
  };
  const auto fibonacci = [](const Numbers& n, A /*step*/) {
    return std::pair(Numbers{n.current, n.previous + n.current}, n.previous);
  };
  const auto [last, all] = map_accum(fibonacci, Numbers{zero, zero + 1}, arange(7));
  CHECK(values_of(runtime, all) == Doubles{0, 1, 1, 2, 3, 5, 8});
  CHECK(values_of(runtime, last.current) == Doubles{21});

  const auto seen_two = [](A seen, A digit) { return seen | (digit == 2); };
  CHECK(values_of(runtime, scan(seen_two, zero != 0, digits)) == Doubles{0, 1, 1});
  const auto product = [](A x) {
    return fold([](A carry, A factor) { return cast(carry * factor, DType::f16); },
                ones({}, DType::f16), x);
  };
  const Array gradient = grad(product)(cast(digits, DType::f16));
  CHECK(gradient.dtype() == DType::f16);
  CHECK(values_of(runtime, gradient) == Doubles{6, 3, 2});
}

TEST_CASE("a loop may have no steps, one step or empty values") {
  const Runtime runtime = runtime_on({GENERATE("native", "subset")});
  CHECK(values_of(runtime, product_of(zeros({0}))) == Doubles{1});
  CHECK(grad([](A x) { return product_of(x); })(zeros({0})).shape() == Shape{0});
  CHECK(values_of(runtime, grad([](A x) { return product_of(x); })(full({1}, 3))) == Doubles{1});
  const Array nothing = scan(std::plus(), zeros({0}), ones({3, 0}));
  CHECK(evaluate(runtime, nothing).shape() == Shape{3, 0});
}

TEST_CASE("a folded product has the right gradient at one zero and at two") {
  const Runtime runtime = runtime_on({GENERATE("native", "subset")});
  const From from = GENERATE(From::first, From::last);
  const auto gradient = compile(runtime, grad([&](A x) { return product_of(x, from); }));
  CHECK(gradient(Array::from<double>({3}, {2, 0, 5})).to_vector<double>() == Doubles{0, 10, 0});
  CHECK(gradient(Array::from<double>({3}, {0, 0, 5})).to_vector<double>() == Doubles{0, 0, 0});
}

TEST_CASE("a program does not grow with a loop's length, and keeps only what is asked for") {
  const Runtime runtime = runtime_on({"native"});
  const Array x = ones({100'000}, DType::f64);
  const auto both = value_and_grad([](A factors) { return product_of(factors); });
  const Program program = compile(runtime, both).program(x);
  CHECK(std::ranges::count(steps_of(program), "recurrence@native") == 2);
  CHECK(program.steps().size() <= 5);
  CHECK(program.arena_bytes() < 900'000);
  const Program value = compile(runtime, [&](A factors) { return both(factors).first; }).program(x);
  CHECK(std::ranges::count(steps_of(value), "recurrence@native") == 1);
  CHECK(value.arena_bytes() < 1000);
}

TEST_CASE("the gradient of a long step on scalars is still one kernel") {
  const auto gradient = grad(scalar_of(flattened({"", {}, integration}, looped, From::first)));
  const Program program =
      compile(runtime_on({"native"}), gradient)
          .program(Arrays{ones({50}, DType::f64), ones({}, DType::f64), ones({}, DType::f64)});
  CHECK(std::ranges::count(steps_of(program), "recurrence@native") == 2);
}

TEST_CASE("a loop may read a donated argument and give its new value") {
  const auto step = compile(runtime_on({GENERATE("native", "subset")}), [](A x) {
    return map_accum([&](A carry, A slice) { return std::pair(slice, carry + sum(x)); }, zeros({}),
                     x, From::last)
        .second;
  });
  CHECK(step.donating(Array::from<float>({3}, {1, 2, 3})).to_vector<float>() ==
        std::vector<float>{8, 9, 6});
}

TEST_CASE("only the products that need the carry stay in a loop and in its gradient") {
  const Case example = cases()[3];
  std::mt19937 random(1);
  const auto gradient = grad(scalar_of(flattened(example, looped, From::first)));
  const Program program =
      compile(runtime_on({"native"}), gradient).program(random_arrays(example.shapes, random));
  const auto count = [&](std::string_view capability, bool inside) {
    return std::ranges::count_if(program.steps(), [&](const StepInfo& step) {
      return step.capability.ends_with(capability) && step.parent.has_value() == inside;
    });
  };
  INFO(to_string(program));
  CHECK(count("loop", false) == 2);
  CHECK(count("gemm", true) == 2);
  CHECK(count("softmax", true) == 0);
  // The gates' gradients are computed straight into one array.
  CHECK(std::ranges::none_of(program.steps(), [](const StepInfo& step) {
    return step.parent && step.operations == Names{"join"};
  }));
  CHECK_THAT(to_string(program), ContainsSubstring("3 steps from the last"));
  CHECK_THAT(to_dot(program), ContainsSubstring("[style=dashed]"));
}

TEST_CASE("a loop's weights are packed afresh at each call, from any thread") {
  const auto run = [](Looper loop) {
    return [loop](A w, A h) {
      const auto step = [&](In c, In /*t*/) { return Both{{sin(matmul(c[0], transpose(w)))}, {}}; };
      return loop(step, {h}, {arange(3)}, From::first).first[0];
    };
  };
  const Runtime runtime = runtime_on({"native"});
  const auto compiled = compile(runtime, run(looped));
  const auto expected = compile(runtime, run(unrolled));
  std::array<double, 3> errors{};
  std::vector<std::jthread> threads;
  threads.reserve(errors.size());
  for (double& error : errors) {
    threads.emplace_back([&] {
      std::mt19937 random(&error - errors.data());
      for (int call = 0; call < 3; ++call) {
        const Array w = random_array({96, 96}, random);
        const Array h = random_array({40, 96}, random);
        error += distance(compiled(w, h).to_vector<double>(), expected(w, h).to_vector<double>());
      }
    });
  }
  threads.clear();
  CHECK(std::ranges::max(errors) < 1e-11);
}

TEST_CASE("a loop packs its weights once for each call, and not at each step") {
  Events events;
  const Runtime runtime(events.config({"async", "reference"}));
  const auto power = compile(runtime, [](A w) {
    return fold([&](A carry, A /*step*/) { return matmul(carry, w); }, ones({1, 1}), arange(5));
  });
  CHECK(power(full({1, 1}, 2)).item<float>() == 32);
  CHECK(events["pack"] == 1);
  CHECK(power(full({1, 1}, 3)).item<float>() == 243);
  CHECK(events["pack"] == 2);

  const Tensor w = Tensor::from<float>({1, 1}, {2}).freeze();
  const Tensor y = Tensor::like(w);
  const Kernel kernel = runtime.require<Gemm>().prepare(w, w, y);
  CHECK_THROWS_WITH(kernel.pack(std::array{&w, &w, &y}, {}), ContainsSubstring("make_packs"));
}

TEST_CASE("a loop runs on a device, across two memories, and where it is pinned") {
  const Names backends = GENERATE(Names{"async", "native"}, Names{"opencl"});
  if (backends[0] == "opencl" && !std::filesystem::exists(GRAFT_PLUGIN_DIR "/graft-opencl.so")) {
    WARN("skipped: opencl is not built");
    return;
  }
  const auto gradient = [](Looper loop) {
    return grad([loop](A w, A x) {
      const auto step = [&](In c, In t) { return Both{{sigmoid(matmul(c[0], w)) + t[0]}, c}; };
      return sum(loop(step, {w}, {x}, From::last).second[0]);
    });
  };
  const Runtime oracle = runtime_on({"reference", "native"});
  const auto compiled = compile(runtime_on(backends), gradient(looped));
  std::mt19937 random(3);
  for (int call = 0; call < 2; ++call) {
    const Array w = evaluate(oracle, cast(random_array({3, 3}, random), DType::f32));
    const Array x = evaluate(oracle, cast(random_array({4, 3, 3}, random), DType::f32));
    CHECK(distance(values_of(oracle, compiled(w, x)), values_of(oracle, gradient(unrolled)(w, x))) <
          1e-5);
  }
  const auto pinned = compile(oracle, [](A x) { return on("native", product_of(x)); });
  CHECK(steps_of(pinned.program(ones({4}))).back() == "recurrence@native");
}

TEST_CASE("a backend that lacks Recurrence runs a loop of Maps, and says why") {
  const auto product = [](A x) { return product_of(x); };
  const Program program = compile(runtime_on({"subset", "native"}), product).program(ones({4}));
  CHECK(std::ranges::count(steps_of(program), "loop@subset") == 1);
  CHECK_THAT(to_string(program), ContainsSubstring("subset declined recurrence"));
  const Runtime lowering({.backends = {"native"}, .lower = {"recurrence"}});
  CHECK(std::ranges::count(steps_of(compile(lowering, product).program(ones({4}))),
                           "loop@native") == 1);
}

TEST_CASE("a loop that makes no sense is refused where it is written") {
  const Array x = ones({3, 2});
  const auto keep = [](const auto& carry, const auto& /*slice*/) { return carry; };
  CHECK_THROWS_WITH(
      fold(std::plus(), zeros({}), x),
      ContainsSubstring("fold: the body's carry is float32 [2], and must be float32 []"));
  CHECK_THROWS_WITH(scan(keep, x, std::pair(x, ones({4}))),
                    ContainsSubstring("got float32 [3,2] and float32 [4]"));
  CHECK_THROWS_WITH(fold(keep, x, ones({})), ContainsSubstring("need a first axis"));
  CHECK_THROWS_WITH(fold(keep, x, Arrays{}), ContainsSubstring("pass arange(count)"));
  CHECK_THROWS_WITH(fold([](int count, A /*slice*/) { return count + 1; }, 0, x),
                    ContainsSubstring("what changes must be an Array"));
  const auto peek = [](A carry, A /*slice*/) { return evaluate(runtime_on({"native"}), carry); };
  CHECK_THROWS_WITH(fold(peek, x, x), ContainsSubstring("has no value yet"));
}

TEST_CASE("a choice in a loop stops an infinite cotangent") {
  using Body = Array (*)(A carry, A x);
  const Body step = GENERATE(
      as<Body>(), +[](A c, A x) { return where(x < 0, 0, c + x); },
      +[](A c, A x) { return relu(c + x); }, +[](A c, A x) { return abs(c + x); });
  // The last carry is zero, where the root's slope is infinite.
  const auto f = [&](A xs) { return sqrt(fold(step, zeros({}), xs)); };
  CHECK(values_of(runtime_on({"native"}), grad(f)(Array::from<float>({3}, {1, 2, -3}))) ==
        Doubles{0, 0, 0});
}
