// The reference cannot be its own oracle. Expected values here are worked by hand, follow from an
// identity, or are PyTorch's in float64.
#include <cmath>
#include <numeric>

#include "oracle.hpp"
#include "support/catch.hpp"

namespace {

using namespace graft;
using test::reference;
using Numbers = std::vector<double>;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

Tensor tensor_of(const Shape& shape, const Numbers& values) {
  return Tensor::from<double>(shape, values);
}

Tensor unwritten(const Shape& shape) { return {DType::f64, shape}; }

/// Element i is (i * step) % 11 - 5, times `scale`.
Tensor pattern(const Shape& shape, std::size_t step, double scale = 1) {
  Numbers values(element_count(shape));
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = (static_cast<double>(i * step % 11) - 5) * scale;
  }
  return tensor_of(shape, values);
}

Numbers numbers_of(const Tensor& tensor) { return tensor.to_vector<double>(); }

double dot(const Tensor& a, const Tensor& b) {
  const Numbers left = numbers_of(a);
  return std::inner_product(left.begin(), left.end(), numbers_of(b).begin(), 0.0);
}

void expect_near(const Tensor& actual, const Numbers& expected, double relative) {
  const Numbers values = numbers_of(actual);
  REQUIRE(values.size() == expected.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    CHECK(values[i] == Approx(expected[i]).epsilon(relative));
  }
}

template <class Forward, class Gradient>
void expect_finite_differences(const typename Forward::Params& params = {}) {
  const Shape shape{2, 3, 2};
  const Tensor dy = pattern(shape, 4);
  const Tensor y = unwritten(shape);
  Numbers x = numbers_of(pattern(shape, 3, 0.3));
  for (double& value : x) {
    value += 0.1;  // Off ReLU's kink.
  }
  const auto loss = [&](std::size_t element, double shift) {
    Numbers shifted = x;
    shifted[element] += shift;
    reference<Forward>()(params, tensor_of(shape, shifted), y);
    return dot(y, dy);
  };
  loss(0, 0);
  const Tensor dx = unwritten(shape);
  reference<Gradient>()(params, y, dy, dx);
  for (std::size_t i = 0; i < x.size(); ++i) {
    CHECK(dx.read<double>()[i] == Approx((loss(i, 1e-6) - loss(i, -1e-6)) / 2e-6).margin(1e-7));
  }
}

}  // namespace

TEST_CASE("the activations give PyTorch's values") {
  const Tensor x = tensor_of({4}, {-20, -1, 0.5, 3});
  const Tensor y = Tensor::like(x);
  reference<Sigmoid>()(x, y);
  expect_near(
      y, {2.0611536181902037e-09, 0.2689414213699951, 0.62245933120185459, 0.95257412682243336},
      4e-16);
  reference<Tanh>()(x, y);
  expect_near(y, {-1, -0.76159415595576485, 0.46211715726000974, 0.99505475368673046}, 4e-16);
  reference<Relu>()(x, x);
  CHECK(numbers_of(x) == Numbers{0, 0, 0.5, 3});
}

TEST_CASE("softmax and its logarithm give PyTorch's values along either axis") {
  const Tensor x = tensor_of({2, 3}, {1, 2, -1, 0.5, 0, 3});
  const Tensor y = Tensor::like(x);
  reference<Softmax>()({.axis = 0}, x, y);
  expect_near(y,
              {0.622459331202, 0.880797077978, 0.017986209962, 0.377540668798, 0.119202922022,
               0.982013790038},
              1e-10);
  reference<LogSoftmax>()(x, x);
  expect_near(x,
              {-1.349012216768, -0.349012216768, -3.349012216768, -2.623872958369, -3.123872958369,
               -0.123872958369},
              1e-10);
}

TEST_CASE("softmax takes huge and masked elements, and a NaN spoils its row alone") {
  const Tensor x = tensor_of({2, 3}, {1e300, -kInfinity, 1e300, 1, NAN, 2});
  reference<Softmax>()(x, x);
  CHECK(numbers_of(x.slice(0, {0, 1})) == Numbers{0.5, 0, 0.5});
  for (const double value : numbers_of(x.slice(0, {1, 2}))) {
    CHECK(std::isnan(value));
  }
}

TEST_CASE("each activation's gradient agrees with finite differences") {
  expect_finite_differences<Sigmoid, SigmoidGradient>();
  expect_finite_differences<Tanh, TanhGradient>();
  expect_finite_differences<Relu, ReluGradient>();
  expect_finite_differences<Softmax, SoftmaxGradient>({.axis = 1});
  expect_finite_differences<LogSoftmax, LogSoftmaxGradient>({.axis = -3});
}

TEST_CASE("gemm scales, adds, and follows transposed and broadcast views") {
  const Tensor a = tensor_of({2, 1, 3}, {1, 2, 3, 4, 5, 6});
  const Tensor b = tensor_of({2, 3}, {1, 0, -1, 2, 1, 0}).transpose({1, 0}).broadcast_to({2, 3, 2});
  const Tensor c = tensor_of({2, 1, 2}, {NAN, NAN, NAN, NAN});
  reference<Gemm>()(a, b, c);
  CHECK(numbers_of(c) == Numbers{-2, 4, -2, 13});
  reference<Gemm>()({.alpha = 2, .beta = -0.5}, a, b, c);
  CHECK(numbers_of(c) == Numbers{-3, 6, -3, 19.5});
}

TEST_CASE("narrow floats are summed in float64 and rounded once") {
  const Tensor c(DType::f32, {1, 1});
  reference<Gemm>()(Tensor::from<float>({1, 3}, {1e8, 1, -1e8}),
                    Tensor::from<float>({3, 1}, {1, 1, 1}), c);
  CHECK(c.read<float>()[0] == 1);

  // Counting in bfloat16 would stop at 256.
  const Tensor one = Tensor::from<BFloat16>({1, 1}, {BFloat16(1)});
  const Tensor count(DType::bf16, {1, 1});
  reference<Gemm>()(one.broadcast_to({1, 1000}), one.broadcast_to({1000, 1}), count);
  CHECK(static_cast<float>(count.read<BFloat16>()[0]) == 1000);
}

TEST_CASE("a grouped, strided, dilated and unevenly padded convolution is PyTorch's") {
  const Convolution::Params params{
      {.stride = {2, 3}, .dilation = {1, 2}, .pad_before = {1, 0}, .pad_after = {0, 2}}, 2};
  const Tensor x = pattern({1, 4, 4, 5}, 3);
  const Tensor w = pattern({2, 2, 2, 2}, 4);
  const Tensor y = unwritten({1, 2, 2, 2});
  reference<Convolution>()(params, x, w, y);
  CHECK(numbers_of(y) == Numbers{-24, 18, 25, 33, 14, 18, 8, -41});
  const Tensor dw = Tensor::like(w);
  reference<ConvolutionFilterGradient>()(params, x, pattern(y.shape(), 5), dw);
  CHECK(numbers_of(dw) == Numbers{-2, 25, 39, -15, 18, -5, -10, 40, 6, 12, 20, -9, 6, -6, -25, 26});
}

TEST_CASE("convolutions in one and three dimensions") {
  const Tensor line = unwritten({1, 1, 3});
  reference<Convolution>()({{.pad_before = {1}}}, tensor_of({1, 1, 3}, {1, 2, 3}),
                           tensor_of({1, 1, 2}, {10, 1}), line);
  CHECK(numbers_of(line) == Numbers{1, 12, 23});

  const Tensor volume = unwritten({2, 1, 2, 1, 2});
  reference<Convolution>()(pattern({2, 2, 3, 2, 3}, 3), pattern({1, 2, 2, 2, 2}, 4), volume);
  CHECK(numbers_of(volume) == Numbers{155, -64, -4, 52, 15, 49, -67, 0});
}

TEST_CASE("the convolution's gradients are its adjoints") {
  const Convolution::Params params{{{2, 1, 3}, {1, 2, 1}, {1, 0, 4}, {2, 3, 0}}, 3};
  const Tensor x = pattern({2, 6, 5, 4, 7}, 3);
  const Tensor w = pattern({9, 2, 2, 3, 2}, 4);
  const Tensor dy = pattern(Convolution::output_shape(params, x.shape(), w.shape()), 7);
  const Tensor y = Tensor::like(dy);
  const Tensor dx = Tensor::like(x);
  const Tensor dw = Tensor::like(w);
  reference<Convolution>()(params, x, w, y);
  reference<ConvolutionDataGradient>()(params, dy, w, dx);
  reference<ConvolutionFilterGradient>()(params, x, dy, dw);
  CHECK(dot(y, dy) != 0);
  CHECK(dot(x, dx) == dot(y, dy));
  CHECK(dot(w, dw) == dot(y, dy));
}

TEST_CASE("a padded and dilated max pool is PyTorch's") {
  const Tensor y = unwritten({1, 2, 2, 3});
  reference<MaxPool>()({{3, 2}, {{2, 2}, {1, 2}, {1, 1}, {1, 1}}}, pattern({1, 2, 4, 5}, 3), y);
  CHECK(numbers_of(y) == Numbers{2, 4, 4, 2, 5, 5, 3, 3, 2, 4, 4, 2});
}

TEST_CASE("the first NaN or else the first largest wins a window, and padding never does") {
  const MaxPool::Params params{{2}, {.pad_before = {2}}};
  const Tensor x = tensor_of({1, 1, 5}, {-3, -3, NAN, NAN, 9});
  const Tensor y = unwritten({1, 1, 6});
  reference<MaxPool>()(params, x, y);
  CHECK(numbers_of(y.slice(2, {0, 3})) == Numbers{-kInfinity, -3, -3});
  CHECK(std::isnan(numbers_of(y)[3]));
  CHECK(std::isnan(numbers_of(y)[5]));
  const Tensor dx = Tensor::like(x);
  reference<MaxPoolGradient>()(params, x, tensor_of(y.shape(), {1, 2, 4, 8, 16, 32}), dx);
  CHECK(numbers_of(dx) == Numbers{2 + 4, 0, 8 + 16, 32, 0});
}
