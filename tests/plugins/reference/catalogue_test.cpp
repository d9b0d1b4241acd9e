// BLAS, windows, indexing and epilogues. Expected values are worked by hand, follow from an
// identity, or are PyTorch's in float64.
#include <cmath>

#include "oracle.hpp"
#include "support/catch.hpp"

namespace {

using namespace graft;
using test::reference;
using Numbers = std::vector<double>;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

Tensor reals(const Shape& shape, const Numbers& values) {
  return Tensor::from<double>(shape, values);
}

/// Runs capability `C` into a new last operand of this shape.
template <class C, class... Inputs>
Numbers result_of(const typename C::Params& params, const Shape& shape, const Inputs&... inputs) {
  const Tensor result(DType::f64, shape);
  reference<C>()(params, inputs..., result);
  return result.to_vector<double>();
}

/// Entry (i, j) of the forward map's matrix must be entry (j, i) of the other's.
template <class Forward, class Transpose>
void expect_transposes(const typename Forward::Params& params, const Shape& x, const Shape& y) {
  const auto unit = [](const Shape& shape, std::int64_t position) {
    Numbers values(element_count(shape));
    values[position] = 1;
    return reals(shape, values);
  };
  std::vector<Numbers> columns(element_count(x));
  for (std::int64_t j = 0; j < std::ssize(columns); ++j) {
    columns[j] = result_of<Forward>(params, y, unit(x, j));
  }
  for (std::int64_t i = 0; i < element_count(y); ++i) {
    Numbers row;
    for (const Numbers& column : columns) {
      row.push_back(column[i]);
    }
    CHECK(result_of<Transpose>(params, x, unit(y, i)) == row);
  }
}

}  // namespace

TEST_CASE("Gemv scales the product and y, and does not read y when beta is 0") {
  const Tensor a = reals({2, 3}, {1, 2, 3, 4, 5, 6});
  const Tensor y = reals({2}, {10, 20});
  reference<Gemv>()({2, -1}, a, reals({3}, {1, 0, -2}), y);
  CHECK(y.to_vector<double>() == Numbers{-20, -36});
  const Tensor spoilt = reals({3}, {kNan, kNan, kNan});
  reference<Gemv>()(a.transpose({1, 0}), reals({2}, {1, 10}), spoilt);
  CHECK(spoilt.to_vector<double>() == Numbers{41, 52, 63});
}

TEST_CASE("Axpy, Scal and Swap update in place, and a factor of 0 keeps NaN") {
  const Tensor x = reals({3}, {1, 2, 3});
  const Tensor y = reals({3}, {10, 20, 30});
  reference<Axpy>()({-2}, x, y);
  reference<Scal>()({0.5}, x);
  reference<Swap>()(x, y);
  CHECK(x.to_vector<double>() == Numbers{8, 16, 24});
  CHECK(y.to_vector<double>() == Numbers{0.5, 1, 1.5});

  const Tensor spoilt = reals({3}, {kNan, 1, HUGE_VAL});
  reference<Axpy>()({0}, spoilt, x);
  reference<Scal>()({0}, spoilt);
  for (const Numbers& values : {x.to_vector<double>(), spoilt.to_vector<double>()}) {
    CHECK((std::isnan(values[0]) && std::isfinite(values[1]) && std::isnan(values[2])));
  }
}

TEST_CASE("Dot, Asum and Nrm2 take every element, and the norm survives any scale") {
  const Tensor x = reals({2, 2}, {1, -2, 2, -4});
  CHECK(result_of<Dot>({}, {}, x, x.transpose({1, 0})) == Numbers{9});
  CHECK(result_of<Asum>({}, {}, x) == Numbers{9});
  CHECK(result_of<Nrm2>({}, {}, x) == Numbers{5});
  for (const double scale : {0x1p1000, 0x1p-1070}) {
    CHECK(result_of<Nrm2>({}, {}, reals({2}, {3 * scale, -4 * scale})) == Numbers{5 * scale});
  }
}

TEST_CASE("a sum of halves is rounded once") {
  // In float16, 2048 + 1 is 2048.
  const Tensor x = Tensor::from<Float16>({3}, {Float16(2048.0F), Float16(-1.0F), Float16(1.0F)});
  const Tensor sum(DType::f16, {});
  reference<Asum>()(x, sum);
  CHECK(static_cast<float>(sum.read<Float16>()[0]) == 2050);
}

TEST_CASE("a mean divides by the taps inside x, or by all of them") {
  const Tensor x = reals({1, 1, 2, 3}, {1, 2, 3, 4, 5, 6});
  AveragePool::Params params{{2, 2}, {.stride = {1, 2}, .pad_before = {0, 1}, .pad_after = {0, 2}}};
  CHECK(result_of<AveragePool>(params, {1, 1, 1, 3}, x) == Numbers{2.5, 4, 0});
  params.count_padding = 1;
  CHECK(result_of<AveragePool>(params, {1, 1, 1, 3}, x) == Numbers{1.25, 4, 0});
}

TEST_CASE("columns hold a row for each channel and tap") {
  const Tensor x = reals({1, 2, 1, 3}, {1, 2, 3, 4, 5, 6});
  CHECK(result_of<Im2Col>({{1, 2}, {.pad_before = {0, 1}}}, {1, 4, 3}, x) ==
        Numbers{0, 1, 2, 1, 2, 3, 0, 4, 5, 4, 5, 6});
  CHECK(result_of<Im2Col>({{2, 2}}, {1, 4, 2}, x.reshape({1, 1, 2, 3})) ==
        Numbers{1, 2, 2, 3, 4, 5, 5, 6});
}

TEST_CASE("Col2Im and the mean's gradient are the transposes of their maps") {
  const Window window{{2, 1}, {1, 2}, {1, 0}, {1, 2}};
  const Shape x{2, 2, 4, 5};
  expect_transposes<Im2Col, Col2Im>({{3, 2}, window}, x, {2, 12, 10});
  expect_transposes<AveragePool, AveragePoolGradient>({{3, 2}, window, GENERATE(0U, 1U)}, x,
                                                      {2, 2, 2, 5});
}

TEST_CASE("Lrn and its gradient give PyTorch's values") {
  const Lrn::Params params{3, 0.5, 0.75, 2};
  const Tensor x = reals({1, 5, 1}, {1, -2, 3, 0.5, 4});
  const Numbers y{0.457906435004565, -0.665906758140480, 1.021030359493885, 0.127127273950384,
                  1.251438725503138};
  const Numbers dx{0.494338321203629, 0.471732447980702, 0.026055567220759, 0.768800431034711,
                   -0.037896936176153};
  const Tensor dy = reals(x.shape(), {1, 2, -1, 3, 0.5});
  CHECK_THAT(result_of<Lrn>(params, x.shape(), x), Catch::Matchers::Approx(y).epsilon(1e-13));
  CHECK_THAT(result_of<LrnGradient>(params, x.shape(), x, dy),
             Catch::Matchers::Approx(dx).epsilon(1e-13));
}

TEST_CASE("an even Lrn window reaches further up the channels than down") {
  // y0 = x0 / (1 + x0^2 + x1^2) and y1 = x1 / (1 + x1^2), and their derivatives.
  const Lrn::Params params{2, 2, 1, 1};
  const Tensor x = reals({1, 2}, {1, 2});
  CHECK_THAT(result_of<Lrn>(params, {1, 2}, x), Catch::Matchers::Approx(Numbers{1.0 / 6, 0.4}));
  CHECK_THAT(result_of<LrnGradient>(params, {1, 2}, x, reals({1, 2}, {36, 25})),
             Catch::Matchers::Approx(Numbers{4, -7}));
}

TEST_CASE("a scan gives each prefix's reduction, and NaN stays once it is met") {
  const Tensor x = reals({2, 3}, {2, -1, 3, 4, 5, -6});
  CHECK(result_of<Scan>({}, {2, 3}, x) == Numbers{2, 1, 4, 4, 9, 3});
  CHECK(result_of<Scan>({0, GRAFT_REDUCE_PRODUCT}, {2, 3}, x) == Numbers{2, -1, 3, 8, -5, -18});
  CHECK(result_of<Scan>({1, GRAFT_REDUCE_MIN}, {2, 3}, x) == Numbers{2, -1, -1, 4, 4, -6});
  const Numbers largest = result_of<Scan>({0, GRAFT_REDUCE_MAX}, {3}, reals({3}, {1, kNan, 2}));
  CHECK((largest[0] == 1 && std::isnan(largest[1]) && std::isnan(largest[2])));

  const Tensor wraps = Tensor::from<std::int8_t>({3}, {100, 100, 100});
  reference<Scan>()(wraps, wraps);
  CHECK(wraps.to_vector<std::int8_t>() == std::vector<std::int8_t>{100, -56, 44});
}

TEST_CASE("an index counts from either end, and one out of range picks and adds nothing") {
  const Tensor table = reals({2, 3}, {1, 2, 3, 4, 5, 6});
  const Tensor indices = Tensor::from<std::int32_t>({2, 4}, {2, -1, 3, 0, -3, -4, 1, 1});
  CHECK(result_of<Gather>({1}, {2, 4}, table, indices) == Numbers{3, 3, 0, 1, 4, 0, 5, 5});
  const Tensor rows = Tensor::from<std::int64_t>({2, 1}, {1, 1}).broadcast_to({2, 3});
  CHECK(result_of<Gather>({0}, {2, 3}, table, rows) == Numbers{4, 5, 6, 4, 5, 6});

  const Tensor updates = reals({2, 4}, {10, 20, kNan, 40, 50, 60, 70, 80});
  CHECK(result_of<Scatter>({-1}, {2, 3}, updates, indices) == Numbers{40, 0, 30, 50, 150, 0});
  reference<Scatter>()({1, 1}, updates, indices, table);
  CHECK(table.to_vector<double>() == Numbers{41, 2, 33, 54, 155, 6});
}

TEST_CASE("an epilogue gets the product, then its other inputs") {
  MapBuilder builder;
  const MapValue product = builder.input(DType::f64);
  const MapValue difference = product - builder.input(DType::f64);
  builder.output(maximum(difference, product.like(0)));
  const Tensor a = reals({2, 2}, {1, 2, 3, 4});
  const Tensor bias = reals({2}, {10, 1}).broadcast_to({2, 2});
  CHECK(result_of<FusedGemm>({builder.program()}, {2, 2}, a, a, bias) == Numbers{0, 9, 5, 21});

  const FusedConvolution::Params params{{.window = {.stride = {2}}}, builder.program()};
  CHECK(result_of<FusedConvolution>(params, {1, 1, 2}, a.reshape({1, 1, 4}),
                                    reals({1, 1, 2}, {1, 10}),
                                    reals({1, 1, 2}, {30, 3})) == Numbers{0, 40});
}
