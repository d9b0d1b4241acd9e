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
}

TEST_CASE_METHOD(Fixture, "a mistake is thrown where it is written, with both shapes") {
  const auto left = ContainsSubstring("[2,3]");
  const auto right = ContainsSubstring("[2]");
  CHECK_THROWS_WITH(x + zeros({2}), ContainsSubstring("add") && left && right);
  CHECK_THROWS_WITH(matmul(x, zeros({2})), ContainsSubstring("matmul") && left && right);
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
