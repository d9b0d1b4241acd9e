// Map and Reduce on the reference, against values worked by hand.
#include <cmath>
#include <numbers>

#include "oracle.hpp"
#include "support/catch.hpp"

namespace {

using namespace graft;
using test::reference;
using enum Opcode;
using std::int32_t, std::int64_t, std::int8_t, std::uint64_t, std::uint8_t;

template <class T>
using Limits = std::numeric_limits<T>;

template <class T>
Tensor scalar(T value) {
  return Tensor::from<T>({}, {value});
}

/// One instruction, on one element.
template <class Result, class... T>
Result compute(Opcode opcode, T... arguments) {
  MapBuilder builder;
  const std::array inputs{builder.input(dtype_of<T>)...};
  builder.output(builder.emit(opcode, dtype_of<Result>, inputs));
  const Tensor result(dtype_of<Result>, {});
  reference<Map>()(builder.program(), scalar(arguments)..., result);
  return result.read<Result>()[0];
}

template <class T>
T same(Opcode opcode, std::type_identity_t<T> a, std::type_identity_t<T> b) {
  return compute<T>(opcode, a, b);
}

template <class Result>
std::vector<Result> reduced(Reduction reduction, const Axes& axes, const Tensor& x) {
  const Reduce::Params params = Reduce::over(reduction, axes, identity_program(x.dtype()));
  const Tensor y(dtype_of<Result>, Reduce::output_shape(params, x.shape()));
  reference<Reduce>()(params, x, y);
  return y.to_vector<Result>();
}

}  // namespace

TEST_CASE("integers wrap, and never pass through a float") {
  CHECK(same<int8_t>(add, 127, 1) == -128);
  CHECK(same<uint8_t>(subtract, 0, 1) == 255);
  CHECK(same<int32_t>(multiply, 65536, 65537) == 65536);
  CHECK(same<int64_t>(add, 1L << 62, 1) == 4611686018427387905);
  CHECK(compute<int8_t>(negate, int8_t{-128}) == -128);
  CHECK(compute<int32_t>(Opcode::abs, -7) == 7);
  CHECK(compute<uint64_t>(Opcode::abs, ~0UL) == ~0UL);
  CHECK(same<uint64_t>(Opcode::maximum, ~0UL, 1) == ~0UL);
  CHECK(same<int64_t>(Opcode::minimum, -1, 1) == -1);
}

TEST_CASE("integer division truncates, and has an answer for every pair") {
  CHECK(same<int32_t>(divide, -7, 2) == -3);
  CHECK(same<int32_t>(divide, 7, 0) == 0);
  CHECK(same<int64_t>(divide, Limits<int64_t>::min(), -1) == Limits<int64_t>::min());
  CHECK(same<uint64_t>(divide, ~0UL, 2) == 0x7fffffffffffffff);
  CHECK(same<uint64_t>(divide, 5, ~0UL) == 0);
}

TEST_CASE("bit operations, with shifts taken modulo the width") {
  CHECK(same<uint8_t>(bit_and, 0b1100, 0b1010) == 0b1000);
  CHECK(same<uint8_t>(bit_or, 0b1100, 0b1010) == 0b1110);
  CHECK(same<uint8_t>(bit_xor, 0b1100, 0b1010) == 0b0110);
  CHECK(compute<uint8_t>(bit_not, uint8_t{1}) == 254);
  CHECK_FALSE(compute<bool>(bit_not, true));
  CHECK(same<uint8_t>(shift_left, 0x81, 9) == 2);
  CHECK(same<int8_t>(shift_right, -128, -1) == -1);
  CHECK(same<uint64_t>(shift_right, ~0UL, 63) == 1);
}

TEST_CASE("comparisons know signs and NaN, and where picks by them") {
  CHECK(compute<bool>(less, -1, 0));
  CHECK_FALSE(compute<bool>(less, ~0UL, 0UL));
  CHECK_FALSE(compute<bool>(equal, (1L << 53) + 1, 1L << 53));
  CHECK(compute<bool>(equal, 0.0, -0.0));
  CHECK(compute<bool>(not_equal, NAN, NAN));
  CHECK(compute<bool>(less_equal, 2.0F, 2.0F));
  CHECK_FALSE(compute<bool>(less_equal, NAN, 2.0F));
  CHECK(compute<float>(Opcode::where, true, 1.0F, NAN) == 1);
  CHECK(compute<int32_t>(Opcode::where, false, 1, 2) == 2);
}

TEST_CASE("float opcodes, special values included") {
  CHECK(same<float>(divide, 1, -0.0F) == -INFINITY);
  CHECK(same<double>(subtract, 1, 0.25) == 0.75);
  CHECK(compute<float>(Opcode::floor, -0.5F) == -1);
  CHECK(compute<double>(Opcode::sqrt, 6.25) == 2.5);
  CHECK(compute<double>(Opcode::exp, 1.0) == std::numbers::e);
  CHECK(compute<double>(Opcode::log, 2.0) == std::numbers::ln2);
  CHECK(compute<float>(Opcode::log, 0.0F) == -INFINITY);
  CHECK(compute<float>(Opcode::sigmoid, -INFINITY) == 0);
  CHECK(std::signbit(compute<float>(negate, 0.0F)));
  for (const Opcode opcode : {Opcode::minimum, Opcode::maximum}) {
    CHECK(same<float>(opcode, 1, 2) == (opcode == Opcode::minimum ? 1 : 2));
    CHECK(std::isnan(same<float>(opcode, NAN, 1)));
    CHECK(std::isnan(same<float>(opcode, 1, NAN)));
  }
}

TEST_CASE("C's functions keep their meanings and special values") {
  using std::numbers::pi;
  CHECK(compute<double>(Opcode::sin, pi / 2) == 1);
  CHECK(compute<double>(Opcode::sin, 1e22) == -0.8522008497671888);
  CHECK(compute<double>(Opcode::cos, pi) == -1);
  CHECK(std::isnan(compute<float>(Opcode::cos, INFINITY)));
  CHECK(compute<double>(Opcode::log1p, 1.0) == std::numbers::ln2);
  CHECK(compute<double>(Opcode::expm1, 1e-300) == 1e-300);
  CHECK(compute<float>(Opcode::expm1, -INFINITY) == -1);
  CHECK(compute<float>(Opcode::erf, 1.0F) == 0.84270079F);
  CHECK(compute<float>(Opcode::round, 2.5F) == 2);
  CHECK(compute<float>(Opcode::round, 3.5F) == 4);
  CHECK(std::signbit(compute<float>(Opcode::round, -0.25F)));
  CHECK(same<double>(Opcode::atan2, 1, 0) == pi / 2);
  CHECK(same<double>(Opcode::atan2, -0.0, -1) == -pi);
  CHECK(same<float>(Opcode::pow, -2, 3) == -8);
  CHECK(same<float>(Opcode::pow, NAN, 0) == 1);
  CHECK(same<float>(Opcode::pow, -INFINITY, -0x1p63F) == 0);
  CHECK(std::isnan(same<float>(Opcode::pow, -2, 0.5F)));
  CHECK(same<float>(Opcode::fmod, -7, 4) == -3);
}

TEST_CASE("casts truncate, saturate, wrap and round as documented") {
  CHECK(compute<int32_t>(cast, -2.9F) == -2);
  CHECK(compute<int32_t>(cast, NAN) == 0);
  CHECK(compute<int32_t>(cast, 0x1p31F) == Limits<int32_t>::max());
  CHECK(compute<uint8_t>(cast, -5.0) == 0);
  CHECK(compute<uint64_t>(cast, 0x1p63) == 1UL << 63);
  CHECK(compute<int64_t>(cast, -1e300) == Limits<int64_t>::min());
  CHECK(compute<uint8_t>(cast, 257) == 1);
  CHECK(compute<uint64_t>(cast, int8_t{-1}) == ~0UL);
  CHECK(compute<bool>(cast, 256));
  CHECK(compute<bool>(cast, NAN));
  CHECK(compute<double>(cast, ~0UL) == 0x1p64);
  // By way of float64 this would be a tie, and round down.
  CHECK(compute<float>(cast, (1L << 62) + (1L << 38) + 1) == 0x1.000002p62F);
  // By way of float32 this is a tie.
  CHECK(compute<Float16>(cast, 1 + 0x1p-11 + 0x1p-40).bits == 0x3c00);
  CHECK(compute<BFloat16>(cast, 1 + 0x3p-8F).bits == 0x3f82);
  CHECK(compute<float>(cast, Float16(-1.5F)) == -1.5F);
}

TEST_CASE("each instruction's result is rounded to its dtype") {
  MapBuilder builder;
  const MapValue x = builder.input(DType::f32);
  const MapValue big = x.like(1e8);
  builder.output(x + big - big);
  const Tensor value = scalar(1.0F);
  reference<Map>()(builder.program(), value, value);
  CHECK(value.read<float>()[0] == 0);
}

TEST_CASE("the index and coordinates follow the shape, whatever the strides") {
  MapBuilder builder;
  builder.output(builder.index());
  builder.output(builder.coordinate(0));
  const Tensor indices = Tensor(DType::i64, {3, 2}).transpose({1, 0});
  const Tensor rows(DType::i64, {2, 3});
  reference<Map>()(builder.program(), indices, rows);
  CHECK(indices.to_vector<int64_t>() == std::vector<int64_t>{0, 1, 2, 3, 4, 5});
  CHECK(rows.to_vector<int64_t>() == std::vector<int64_t>{0, 0, 0, 1, 1, 1});
}

TEST_CASE("every input is read before any output is written") {
  MapBuilder builder;
  const MapValue first = builder.input(DType::i32);
  builder.output(builder.input(DType::i32));
  builder.output(first);
  const Tensor a = scalar(1);
  const Tensor b = scalar(2);
  reference<Map>()(builder.program(), a, b, a, b);
  CHECK(a.read<int32_t>()[0] == 2);
  CHECK(b.read<int32_t>()[0] == 1);
}

TEST_CASE("each reduction over inner, outer and several axes") {
  const Tensor x = Tensor::from<int32_t>({2, 2, 2}, {3, -1, 4, 1, -5, 9, 2, 6});
  CHECK(reduced<int32_t>(Reduction::sum, {0, 2}, x) == std::vector{6, 13});
  CHECK(reduced<int32_t>(Reduction::product, {2}, x) == std::vector{-3, 4, -45, 12});
  CHECK(reduced<int32_t>(Reduction::min, {0}, x) == std::vector{-5, -1, 2, 1});
  CHECK(reduced<int32_t>(Reduction::max, {0, 1, 2}, x) == std::vector{9});
  CHECK(reduced<int64_t>(Reduction::argmin, {1}, x) == std::vector<int64_t>{0, 0, 0, 1});
  CHECK(reduced<int64_t>(Reduction::argmax, {2}, x) == std::vector<int64_t>{0, 0, 1, 1});
  const Tensor flags = Tensor::from<bool>({2}, {true, false});
  CHECK(reduced<bool>(Reduction::min, {0}, flags) == std::vector{false});
  CHECK(reduced<bool>(Reduction::max, {0}, flags) == std::vector{true});
}

TEST_CASE("a reduction finds the first NaN or else the first best, and sums in float64") {
  const Tensor x = Tensor::from<float>({2, 4}, {1, 7, 7, 1, 1, NAN, 9, NAN});
  CHECK(reduced<int64_t>(Reduction::argmax, {1}, x) == std::vector<int64_t>{1, 1});
  CHECK(reduced<int64_t>(Reduction::argmin, {1}, x) == std::vector<int64_t>{0, 1});
  CHECK(std::isnan(reduced<float>(Reduction::max, {1}, x)[1]));
  CHECK(reduced<float>(Reduction::sum, {0}, Tensor::from<float>({3}, {1e8, 1, -1e8}))[0] == 1);
}

TEST_CASE("a reduction runs its prologue on each element") {
  MapBuilder builder;
  builder.output(builder.cast(builder.input(DType::u8), DType::i64) * builder.index());
  const Tensor sum(DType::i64, {1});
  reference<Reduce>()(Reduce::over(Reduction::sum, {0}, builder.program()),
                      Tensor::from<uint8_t>({3}, {9, 200, 100}), sum);
  CHECK(sum.read<int64_t>()[0] == 400);
}
