#include "sdk/graph/fixtures.hpp"

using namespace graft;
using namespace graft::test;

namespace {

struct Fixture {
  Doubles values(const Array& array) const { return values_of(runtime, array); }

  Runtime runtime = runtime_on({"reference"});
  Array x = Array::from<float>({2, 3}, {1, -2, 3, -4, 5, 6});
};

}  // namespace

TEST_CASE_METHOD(Fixture, "operands broadcast, and a number takes on the array's dtype") {
  CHECK(values(x + Array::from<float>({3}, {10, 20, 30})) == Doubles{11, 18, 33, 6, 25, 36});
  CHECK(values(1 - x / 2) == Doubles{0.5, 2, -0.5, 3, -1.5, -2});
  CHECK(values(where((x > 0) & (x != 5), x, 0)) == Doubles{1, 0, 3, 0, 0, 6});
  CHECK(values(minimum(abs(x), 4)) == Doubles{1, 2, 3, 4, 4, 4});
  CHECK(values((arange(3) << 2) | 1) == Doubles{1, 5, 9});
  CHECK((cast(x, DType::f16) * 2).dtype() == DType::f32);
  const std::int64_t large = (std::int64_t{1} << 62) + 1;
  CHECK(evaluate(runtime, arange(1) + large).item<std::int64_t>() == large);
  CHECK_THROWS_WITH(Array::from<float>({2}, {1, 2}).item<float>(), ContainsSubstring("to_vector"));
}

TEST_CASE_METHOD(Fixture, "a mistake is thrown where it is written, with both shapes") {
  const auto left = ContainsSubstring("[2,3]");
  const auto right = ContainsSubstring("[2]");
  CHECK_THROWS_WITH(x + zeros({2}), ContainsSubstring("add") && left && right);
  CHECK_THROWS_WITH(matmul(x, zeros({2})), ContainsSubstring("matmul") && left && right);
  for (const DType other : {DType::i32, DType::f64}) {
    CHECK_THROWS_WITH(matmul(x, zeros({3}, other)),
                      ContainsSubstring("matmul") && ContainsSubstring("cast first") && left);
  }
  CHECK_THROWS_WITH(convolution(x, zeros({2})), ContainsSubstring("convolution") && left && right);
  CHECK_THROWS_WITH(x * arange(3), ContainsSubstring("multiply does not take float32 int64"));
  CHECK_THROWS_WITH(arange(3) * 0.5, ContainsSubstring("int64 cannot hold 0.5"));
  CHECK_THROWS_WITH(sum(x, 2), ContainsSubstring("no axis 2"));
  CHECK_THROWS_WITH(sum(x, {1, -1}), ContainsSubstring("named twice"));
  CHECK_THROWS_AS(softmax(x, 2), ShapeError);
  CHECK_THROWS_AS(sigmoid(arange(3)), ShapeError);
  CHECK_THROWS_WITH((x + 1).tensor(), ContainsSubstring("call evaluate"));
}

TEST_CASE_METHOD(Fixture, "reductions take any axes") {
  CHECK(values(sum(x)) == Doubles{9});
  CHECK(values(sum(x, 0)) == Doubles{-3, 3, 9});
  CHECK(sum(x, {-1}, true).shape() == Shape{2, 1});
  CHECK(values(mean(x, {0, 1})) == Doubles{1.5});
  CHECK(values(max(x, 1)) == Doubles{3, 6});
  CHECK(values(min(x, 0)) == Doubles{-4, -2, 3});
  CHECK(values(argmin(x, -1)) == Doubles{1, 0});
  CHECK(values(sum(full({300}, 200, DType::u8))) == Doubles{60000});
  CHECK(values(mean(x > 0, 0)) == Doubles{0.5, 0.5, 1});
  CHECK(values(sum(ones({4, 2}), 0)) == Doubles{4, 4});
  CHECK(values(sum(arange(5))) == Doubles{10});
  CHECK(values(sum(zeros({2, 0}), 1)) == Doubles{0, 0});
}

TEST_CASE_METHOD(Fixture, "views compose, and are copied only where strides cannot follow") {
  CHECK(values(reshape(transpose(x), {-1})) == Doubles{1, -4, -2, 5, 3, 6});
  CHECK(values(broadcast_to(expand_dims(arange(2), -1), {2, 2})) == Doubles{0, 0, 1, 1});
  const auto through_views =
      compile(runtime, [](const Array& a) { return -transpose(reshape(a, {3, 2})); });
  CHECK(through_views.program(x).steps().size() == 1);
  CHECK(through_views(x).to_vector<float>() == std::vector<float>{-1, -3, -5, 2, 4, -6});
}

TEST_CASE_METHOD(Fixture, "matmul follows NumPy for vectors and batches") {
  const Array v = Array::from<float>({3}, {1, 0, 2});
  CHECK(values(matmul(x, transpose(x))) == Doubles{14, 4, 4, 77});
  CHECK(values(matmul(x, v)) == Doubles{7, 8});
  CHECK(matmul(v, v).shape().empty());
  CHECK(values(matmul(v, transpose(x))) == Doubles{7, 8});
  CHECK(values(matmul(reshape(x, {2, 1, 3}), reshape(v, {3, 1}))) == Doubles{7, 8});
  CHECK(values(matmul(reshape(v, {1, 3}), reshape(x, {2, 3, 1}))) == Doubles{7, 8});
}

TEST_CASE_METHOD(Fixture, "windows take one number or one for each axis") {
  const Array image = reshape(arange(9, DType::f32), {1, 1, 3, 3});
  const Array box = ones({1, 1, 2, 2});
  CHECK(values(convolution(image, box)) == Doubles{8, 12, 20, 24});
  CHECK(values(convolution(image, box, {.stride = 2, .padding = {1, 0}, .padding_after = 0})) ==
        Doubles{1, 20});
  CHECK(values(max_pool(image, {1, 3})) == Doubles{2, 5, 8});
  CHECK(values(max_pool(image, 2, {.stride = 1})) == Doubles{4, 5, 7, 8});
}

TEST_CASE_METHOD(Fixture, "an array keeps the value that its tensor had") {
  std::vector<float> memory{1, 2};
  const Tensor owned = Tensor::from<float>({2}, memory);
  const Array from_owned(owned);
  const Array from_wrapped(Tensor::wrap({2}, std::span(memory)));
  owned.update<float>()[0] = 9;
  memory[0] = 9;
  CHECK(values(from_owned + from_wrapped) == Doubles{2, 4});
}

TEST_CASE_METHOD(Fixture, "composite functions agree with the C library over their whole range") {
  struct Function {
    Array (*graph)(const Array&);
    double (*library)(double);
  };
  const Function functions[] = {
      {graft::ceil, std::ceil},   {graft::trunc, std::trunc}, {graft::round, std::nearbyint},
      {graft::log2, std::log2},   {graft::log10, std::log10}, {graft::tan, std::tan},
      {graft::asin, std::asin},   {graft::acos, std::acos},   {graft::atan, std::atan},
      {graft::sinh, std::sinh},   {graft::cosh, std::cosh},   {graft::asinh, std::asinh},
      {graft::acosh, std::acosh}, {graft::atanh, std::atanh}};
  Doubles inputs{NAN};
  for (const double size : {0.0, 1e-20, 1e-3, 0.5, 1 - 1e-12, 1.0, 1 + 1e-12, 2.5, 25.0, 710.0, 1e9,
                            1e200, double{INFINITY}}) {
    inputs.insert(inputs.end(), {size, -size});
  }
  for (const Function& function : functions) {
    const Doubles actual =
        values(function.graph(Array::from<double>({std::ssize(inputs)}, inputs)));
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const double expected = function.library(inputs[i]);
      INFO("function " << &function - functions << " of " << inputs[i] << " is " << actual[i]);
      CHECK((std::isnan(expected)
                 ? std::isnan(actual[i])
                 : actual[i] == expected || std::abs(actual[i] / expected - 1) < 2e-15));
    }
  }
  CHECK(values(remainder(x, -4)) == Doubles{-3, -2, -1, 0, -3, -2});
  CHECK(values(remainder(cast(x, DType::i32), 4)) == Doubles{1, 2, 3, 0, 1, 2});
  CHECK(values(sign(x - 1) * clip(x, -3, 4)) == Doubles{0, 2, 3, 3, 4, 4});
}

TEST_CASE_METHOD(Fixture, "statistics stay accurate far from zero") {
  CHECK(values(var(x + 10'000, 0)) == Doubles{6.25, 12.25, 2.25});
  CHECK(values(var(x, 0, false, 1)) == Doubles{12.5, 24.5, 4.5});
  CHECK(values(logsumexp(full({4}, 1000)))[0] == Approx(1000 + std::log(4.0)));
  CHECK(values(logsumexp(full({2}, -INFINITY))) == Doubles{-INFINITY});
  const Array legs = Array::from<float>({2}, {3, -4});
  CHECK(values(norm(legs * 0x1p100, 0)) == Doubles{5 * 0x1p100});
  CHECK(values(norm(legs * 0x1p-100)) == Doubles{5 * 0x1p-100});
  CHECK(values(stack({norm_1(legs), norm_inf(legs), prod(legs)})) == Doubles{7, 4, -12});
  CHECK(values(cumsum(x)) == Doubles{1, -1, 2, -4, 1, 7});
  CHECK(values(cumprod(cast(x, DType::i8), 0)) == Doubles{1, -2, 3, -4, -10, 18});
  CHECK(values(stack({all(x > 0, 0), any(x > 4, 0)})) == Doubles{0, 0, 1, 0, 1, 1});
}

TEST_CASE_METHOD(Fixture, "slices follow Python") {
  const Array row = arange(6);
  CHECK(values(slice(row, 0, {1, -1, 2})) == Doubles{1, 3});
  CHECK(values(slice(row, 0, {-2, 100})) == Doubles{4, 5});
  CHECK(values(slice(row, 0, {.start = 100, .stop = 1, .step = -2})) == Doubles{5, 3});
  CHECK(values(slice(row, 0, {4, 2})).empty());
  CHECK(values(flip(x, -1)) == Doubles{3, -2, 1, 6, 5, -4});
  CHECK(values(split(row, 3)[1]) == Doubles{2, 3});
  CHECK(values(split_at(x, {1}, 1)[1]) == Doubles{-2, 3, 5, 6});
  CHECK_THROWS_AS(split(row, 4), ShapeError);
}

TEST_CASE_METHOD(Fixture, "arrays join and pad") {
  CHECK(values(concatenate({x, zeros({2, 0}), ones({2, 1})}, 1)) ==
        Doubles{1, -2, 3, 1, -4, 5, 6, 1});
  CHECK(values(stack({arange(2), arange(2) + 5}, 1)) == Doubles{0, 5, 1, 6});
  CHECK(values(pad(reshape(arange(2), {1, 2}), {1, 0}, {0, 1}, 9)) == Doubles{9, 9, 9, 0, 1, 9});
  CHECK_THROWS_WITH(concatenate({x, zeros({3, 1})}, 1),
                    ContainsSubstring("[2,3] and float32 [3,1]"));
  CHECK_THROWS_AS(pad(x, {0, -1}, {0, 0}), ShapeError);
}

TEST_CASE_METHOD(Fixture, "indices gather and scatter, and stay in bounds") {
  const Array picks = Array::from<int>({2, 2}, {2, -1, 0, 7});
  CHECK(take(x, picks, 1).shape() == Shape{2, 2, 2});
  CHECK(values(take(x, picks, 1)) == Doubles{3, 3, 1, 0, 6, 6, -4, 0});
  CHECK(values(take_along_axis(x, picks, 1)) == Doubles{3, 3, -4, 0});
  CHECK(values(scatter_add(ones({3}), picks, full({}, 10))) == Doubles{11, 1, 21});
  CHECK(values(one_hot(Array::from<std::uint8_t>({2}, {2, 0}), 3)) == Doubles{0, 0, 1, 1, 0, 0});
  CHECK_THROWS_WITH(take(x, x), ContainsSubstring("indices must be integers"));
}

TEST_CASE_METHOD(Fixture, "dot, outer and the transposed convolution") {
  const Array pair = Array::from<float>({2}, {1, 2});
  CHECK(values(outer(pair, pair + 2)) == Doubles{3, 4, 6, 8});
  CHECK(dot(zeros({5, 2}), zeros({3, 2, 4})).shape() == Shape{5, 3, 4});
  CHECK(values(dot(pair, stack({x, -x}))) == Doubles{-7, 8, 15, 7, -8, -15});
  CHECK(values(transposed_convolution(reshape(pair, {1, 1, 2}), ones({1, 1, 3}), {.stride = 2},
                                      1)) == Doubles{1, 1, 3, 2, 2, 0});
}

TEST_CASE_METHOD(Fixture, "random numbers follow their key on every backend") {
  // SplitMix64's well-known first outputs for this seed.
  CHECK(evaluate(runtime, random::bits(random::key(1234567), {2})).to_vector<std::uint64_t>() ==
        std::vector<std::uint64_t>{6457827717110365317U, 3203168211198807973U});
  const std::vector<Array> keys = random::split(random::key(1));
  const Array uniform = random::uniform(keys[0], {100, 100});
  const Array normal = random::normal(keys[1], {100, 100}, DType::f64);
  const Runtime native = runtime_on({"native"});
  CHECK(values_of(native, uniform) == values(uniform));
  CHECK(distance(values_of(native, normal), values(normal)) < 1e-14);
  // Each bound is about four standard errors.
  CHECK(values(mean(uniform))[0] == Approx(0.5).margin(0.012));
  CHECK(values(var(normal))[0] == Approx(1).margin(0.06));
  CHECK(values(mean(normal < -1))[0] == Approx(0.1587).margin(0.015));
  CHECK(values(mean(normal * (cast(uniform, DType::f64) - 0.5)))[0] == Approx(0).margin(0.012));
}

TEST_CASE_METHOD(Fixture, "typed vectors and matrices form a vector space with linear maps") {
  const Vector<2> v{3, 4};
  const Matrix<2, 2> turn{0, -1, 1, 0};
  CHECK(values(2 * v - v / 2) == Doubles{4.5, 6});
  CHECK(values(turn * turn * v) == Doubles{-3, -4});
  CHECK(values(dot(v, turn * v)) == Doubles{0});
  CHECK(values(distance(v, -v)) == Doubles{10});
  const Matrix<3, 2> tall = transpose(outer(v, Vector<3>{1, 0, 2}));
  CHECK(values(tall) == Doubles{3, 4, 0, 0, 6, 8});
  const Vector<2> slope = compile(runtime, grad([](const Vector<2>& u) { return dot(u, u); }))(v);
  CHECK(slope.to_vector<float>() == std::vector<float>{6, 8});
  CHECK_THROWS_WITH(Vector<2>(x), ContainsSubstring("[2,3] is taken for float32 [2]"));
}

TEST_CASE("a product's magnitude is bounded by its factors'") {
  const Runtime runtime = runtime_on({"native"});
  const Array a = Array::from<double>({3}, {1, -4, 2});
  CHECK(values_of(runtime, magnitude_bound(a)) == Doubles{4});
  CHECK(values_of(runtime, magnitude_bound(transpose(outer(a, a + 1)))) == Doubles{12});
  CHECK(values_of(runtime, magnitude_bound(slice(outer(a, a), 0, {0, 1}))) == Doubles{4});
  CHECK(values_of(runtime, magnitude_bound(matmul(full({5, 2}, 3), full({2, 5}, -1)))) ==
        Doubles{6});
  CHECK(std::isnan(values_of(runtime, magnitude_bound(outer(a / 0, a * 0)))[0]));
  CHECK(values_of(runtime, magnitude_bound(zeros({0, 3}))) == Doubles{0});
}
