#include <cstring>
#include <graft/capabilities.hpp>
#include <random>

#include "targets.hpp"

namespace graft::test {
namespace {

Tensor random_tensor(const Shape& shape) {
  std::seed_seq seed(shape.begin(), shape.end());
  std::minstd_rand random(seed);
  const Tensor tensor(DType::f32, shape);
  for (float& element : tensor.overwrite<float>()) {
    element = static_cast<float>(random() % 20'011) / 10'005 - 1;
  }
  return tensor;
}

Tensor transposed(const Shape& shape) {
  return random_tensor({shape[1], shape[0]}).transpose({1, 0});
}

Tensor channels_last(const Shape& shape) {
  return random_tensor({shape[0], shape[2], shape[3], shape[1]}).transpose({0, 3, 1, 2});
}

Runtime runtime_with(std::size_t threads) {
  Config config;
  config.threads = threads;
  return Runtime(config);
}

/// Checks that the last operand gets the same bits from any number of threads.
template <class C, class... Tensors>
void check_same_bits(const typename C::Params& params, const Tensors&... tensors) {
  const std::vector<Tensor> operands{tensors...};
  const Tensor& result = operands.back();
  INFO(C::id << " to " << to_string(result.layout()));
  std::vector<std::byte> expected;
  // A kernel may walk its weights the other way at its second call.
  for (const auto& [threads, calls] : {std::pair{1, 1}, {1, 2}, {2, 1}, {3, 1}, {7, 1}}) {
    const auto handle = runtime_with(threads).template require<C>();
    for (int call = 0; call < calls; ++call) {
      handle(params, tensors...);
    }
    const Tensor dense = result.clone();
    const std::span<const std::byte> bytes = dense.read_bytes();
    if (expected.empty()) expected.assign(bytes.begin(), bytes.end());
    INFO(threads << " threads");
    CHECK(std::memcmp(expected.data(), bytes.data(), bytes.size()) == 0);
  }
}

}  // namespace

TEST_CASE("matrix products give the same bits on any number of threads") {
  const auto [m, n, k] = GENERATE(
      std::array<std::int64_t, 3>{130, 203, 900}, std::array<std::int64_t, 3>{9, 17, 30'000},
      std::array<std::int64_t, 3>{49, 160, 960}, std::array<std::int64_t, 3>{1, 500, 1500},
      std::array<std::int64_t, 3>{20'003, 3, 4});
  const Tensor c(DType::f32, {m, n});
  for (const Gemm::Params params : {Gemm::Params{}, Gemm::Params{.alpha = 0.3}}) {
    check_same_bits<Gemm>(params, random_tensor({m, k}), random_tensor({k, n}), c);
    check_same_bits<Gemm>(params, random_tensor({m, k}), transposed({k, n}), c);
    check_same_bits<Gemm>(params, random_tensor({m, k}), random_tensor({k, n}).freeze(), c);
    check_same_bits<Gemm>(params, transposed({m, k}), random_tensor({k, n}), c);
  }
}

TEST_CASE("convolution and pooling give the same bits on any number of threads") {
  const auto image = GENERATE(&random_tensor, &channels_last);
  const auto [shape, filters] = GENERATE(std::pair{Shape{30, 5, 21, 21}, Shape{12, 5, 5, 5}},
                                         std::pair{Shape{100, 10, 9, 9}, Shape{6, 10, 5, 5}},
                                         std::pair{Shape{2, 7, 40, 23}, Shape{70, 7, 5, 5}},
                                         std::pair{Shape{2, 32, 31, 31}, Shape{32, 1, 3, 3}},
                                         std::pair{Shape{1, 64, 23, 23}, Shape{40, 64, 3, 3}},
                                         std::pair{Shape{1, 16, 190, 190}, Shape{16, 16, 3, 3}},
                                         std::pair{Shape{3, 40, 31, 31}, Shape{40, 1, 3, 3}},
                                         std::pair{Shape{2, 132, 17, 17}, Shape{132, 4, 3, 3}},
                                         std::pair{Shape{2, 120, 9, 9}, Shape{120, 24, 3, 3}});
  const Window window{.pad_before = {1, 1}, .pad_after = {1, 0}};
  const Convolution::Params params{window, shape[1] / filters[1]};
  const Tensor x = image(shape);
  const Tensor w = random_tensor(filters);
  const Tensor y = image(Convolution::output_shape(params, shape, filters));
  check_same_bits<Convolution>(params, x, w, y);
  check_same_bits<ConvolutionDataGradient>(params, y, w, image(shape));
  check_same_bits<ConvolutionFilterGradient>(params, x, y, Tensor::like(w));

  const MaxPool::Params pool{{3, 3}, window};
  check_same_bits<MaxPoolGradient>(pool, x, image(MaxPool::output_shape(pool, shape)),
                                   image(shape));
}

TEST_CASE("convolutions with many channels give the same bits on any number of threads") {
  // Stride 1 goes by Winograd's method, and stride 2 tap by tap. The last panel steps back.
  const std::int64_t stride = GENERATE(1, 2);
  const Convolution::Params params{{.stride = {stride, stride}, .pad_before = {1, 1}}};
  const Tensor x = channels_last({2, 130, 22, 19});
  const Tensor w = random_tensor({131, 130, 3, 3}).freeze();
  const Tensor y = channels_last(Convolution::output_shape(params, x.shape(), w.shape()));
  check_same_bits<Convolution>(params, x, w, y);
  check_same_bits<ConvolutionDataGradient>(params, y, w, channels_last(x.shape()));
  check_same_bits<ConvolutionFilterGradient>(params, x, y, Tensor::like(w));
}

TEST_CASE("sums and softmax give the same bits on any number of threads") {
  const Tensor x = random_tensor({37, 11, 1013});
  for (const Axes& axes : {Axes{0}, Axes{2}, Axes{0, 2}, Axes{0, 1, 2}}) {
    const auto params = Reduce::over(Reduction::sum, axes, identity_program(DType::f32));
    check_same_bits<Reduce>(params, x, Tensor(DType::f32, Reduce::output_shape(params, x.shape())));
  }
  for (const std::int64_t axis : {0, 2}) {
    check_same_bits<LogSoftmax>({axis}, x, Tensor::like(x));
  }
}

}  // namespace graft::test
