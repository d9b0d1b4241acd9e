// What `graft check native` cannot see: the same bits on any number of threads, and long sums.
#include <graft/core.hpp>
#include <random>

#include "support/catch.hpp"

namespace {

using namespace graft;

Runtime runtime_with(std::size_t threads) { return Runtime{Config{.threads = threads}}; }

template <class C>
Handle<C> native(std::size_t threads) {
  return runtime_with(threads).require<C>();
}

template <class T>
Tensor drawn(const Shape& shape, double low, double high) {
  std::mt19937 engine(element_count(shape));
  std::uniform_real_distribution<double> distribution(low, high);
  std::vector<T> values(element_count(shape));
  for (T& value : values) {
    value = static_cast<T>(distribution(engine));
  }
  return Tensor::from<T>(shape, values);
}

Tensor reals(const Shape& shape) { return drawn<double>(shape, -1, 1); }

Tensor channels_last(const Shape& shape) {
  return reals({shape[0], shape[2], shape[3], shape[1]}).transpose({0, 3, 1, 2});
}

/// In float64, where no wider sum can hide a change of order.
template <class C, class... Inputs>
void expect_same_bits(const typename C::Params& params, const Tensor& result,
                      const Inputs&... inputs) {
  CAPTURE(C::id, to_string(result.layout()));
  native<C>(1)(params, inputs..., result);
  const std::vector<double> expected = result.to_vector<double>();
  for (const std::size_t threads : {2U, 3U, 7U}) {
    native<Scal>(1)({-3}, result);
    native<C>(threads)(params, inputs..., result);
    CHECK((result.to_vector<double>() == expected));
  }
}

}  // namespace

TEST_CASE("BLAS sums and scans have the same bits on any number of threads") {
  const Tensor x = reals({100'003});
  expect_same_bits<Dot>({}, reals({}), x, x);
  expect_same_bits<Asum>({}, reals({}), x);
  expect_same_bits<Nrm2>({}, reals({}), x);
  expect_same_bits<Scan>({}, Tensor::like(x), x);
  const Tensor a = reals({301, 517});
  expect_same_bits<Gemv>({}, reals({301}), a, reals({517}));
  expect_same_bits<Gemv>({}, reals({517}), a.transpose({1, 0}), reals({301}));
  expect_same_bits<Scan>({0}, Tensor::like(a), a);
  expect_same_bits<Scan>({1}, Tensor::like(a), a);
}

TEST_CASE("windows and Lrn have the same bits on any number of threads") {
  const auto image = GENERATE(&reals, &channels_last);
  const Shape x{1, 5, 61, 67};
  const Shape y{1, 5, 31, 34};
  const Window window{.stride = {2, 2}, .pad_before = {1, 1}, .pad_after = {1, 1}};
  expect_same_bits<AveragePool>({{3, 3}, window}, image(y), image(x));
  expect_same_bits<AveragePoolGradient>({{3, 3}, window}, image(x), image(y));
  expect_same_bits<Col2Im>({{3, 3}, window}, image(x), reals({1, 45, 31 * 34}));
  expect_same_bits<Lrn>({}, image(x), image(x));
  expect_same_bits<LrnGradient>({}, image(x), image(x), image(x));
}

TEST_CASE("a scatter has the same bits on any number of threads") {
  const Shape shape{701, 130};
  const Tensor rows = drawn<std::int64_t>({701, 1}, -500, 500).broadcast_to(shape);
  expect_same_bits<Scatter>({0}, reals({500, 130}), reals(shape), rows);
  const Tensor each = drawn<std::int32_t>(shape, 0, 9);
  expect_same_bits<Scatter>({0}, reals({9, 130}), reals(shape), each);
  expect_same_bits<Scatter>({1}, reals({701, 9}), reals(shape), each);
}

TEST_CASE("sums of more float32 ones than float32 can count are right") {
  constexpr std::int64_t kCount = (1 << 24) + (1 << 10);
  const Tensor one = Tensor::from<float>({1}, {1}).broadcast_to({kCount});
  const Tensor ones = Tensor::from<float>({kCount}, std::vector<float>(kCount, 1));
  const Tensor total(DType::f32, {});
  native<Dot>(2)(ones, ones, total);
  CHECK(total.read<float>()[0] == kCount);

  const Tensor bins(DType::f32, {2});
  native<Scatter>(2)(one, Tensor::from<std::int32_t>({1}, {1}).broadcast_to({kCount}), bins);
  CHECK(bins.to_vector<float>() == std::vector<float>{0, kCount});

  native<Scan>(2)(ones, ones);
  CHECK(ones.read<float>().back() == kCount);
}

TEST_CASE("a window that is nearly all padding costs only what lies inside") {
  constexpr std::int64_t kHuge = 1 << 29;
  const AveragePool::Params params{{kHuge, kHuge}, {.pad_before = {kHuge - 2, kHuge - 2}}};
  const Tensor y(DType::f64, {1, 1, 1, 1});
  native<AveragePool>(1)(params, Tensor::from<double>({1, 1, 2, 2}, {1, 2, 3, 6}), y);
  CHECK(y.read<double>()[0] == 3);
}
