#include "fixtures.hpp"

using namespace graft;
using namespace graft::test;

namespace {

Array bytes_of(const Shape& shape, DType dtype, std::uint64_t seed) {
  return cast(cast(random::uniform(random::key(seed), shape) * 256, DType::i32), dtype);
}

Quantised drawn(const Shape& shape, const std::optional<Shape>& zero, DType dtype) {
  return {bytes_of(shape, dtype, element_count(shape)), zero ? bytes_of(*zero, dtype, 1) : Array()};
}

Array real(const Quantised& x) {
  return cast(x.values, DType::f64) -
         (x.zero.has_value() ? cast(x.zero, DType::f64) : zeros({}, DType::f64));
}

/// The reference multiplies directly, so in float64 it is exact.
void expect_exact(const Array& actual, const Array& in_floats) {
  REQUIRE(actual.dtype() == DType::i32);
  REQUIRE(actual.shape() == in_floats.shape());
  const Doubles expected = values_of(runtime_on({"reference"}), in_floats);
  for (const char* backend : {"native", "subset"}) {
    CHECK(distance(values_of(runtime_on({backend}), actual), expected) == 0);
  }
}

}  // namespace

TEST_CASE("integer_matmul is exact for any signs, zero points and batches") {
  const DType left = GENERATE(DType::u8, DType::i8);
  const DType right = GENERATE(DType::u8, DType::i8);
  const auto check = [](const Quantised& a, const Quantised& b) {
    expect_exact(integer_matmul(a, b), matmul(real(a), real(b)));
  };
  check(drawn({5, 1031}, {}, left), drawn({1031, 7}, {}, right));
  check(drawn({2, 5, 9}, Shape{5, 1}, left), drawn({9, 7}, Shape{7}, right));
  check(drawn({5, 9}, Shape{}, left), drawn({3, 9, 7}, Shape{3, 1, 7}, right));
  check(drawn({9}, Shape{1}, left), drawn({3, 9, 7}, {}, right));
  check(drawn({2, 5, 3}, {}, left), drawn({3}, Shape{}, right));
  check(drawn({5, 0}, Shape{}, left), drawn({0, 2}, Shape{}, right));
}

TEST_CASE("the largest integer products are exact, and wrap, however long the sum") {
  const std::int64_t depth = GENERATE(514, 515, 16448, 16449, 70001);
  const Array c =
      integer_matmul({full({1, depth}, 255, DType::u8)}, {full({depth, 1}, -127, DType::i8)});
  CHECK(evaluate(runtime_on({GENERATE("native", "subset")}), c).item<std::int32_t>() ==
        static_cast<std::int32_t>(-255 * 127 * depth));
}

TEST_CASE("integer_convolution is exact, and pads with the zero point") {
  const DType dtype = GENERATE(DType::u8, DType::i8);
  const auto check = [](const Quantised& x, const Quantised& w, const ConvolutionOptions& options) {
    expect_exact(integer_convolution(x, w, options), convolution(real(x), real(w), options));
  };
  const Quantised x = drawn({2, 16, 5, 6}, Shape{}, dtype);
  check(x, drawn({3, 16, 3, 2}, Shape{3, 1, 1, 1}, dtype), {.stride = {2, 1}, .padding = 1});
  check({x.values}, drawn({3, 16, 2, 2}, {}, DType::i8), {.padding = 2, .dilation = 2});
  check(x, drawn({3, 16, 1, 1}, Shape{}, dtype), {});
  check(x, drawn({3, 16, 1, 1}, {}, dtype), {.stride = 2, .padding = {2, 3}});
  check(x, drawn({8, 4, 3, 3}, Shape{}, dtype), {.padding = 1, .groups = 4});
  check(drawn({1, 17, 9}, Shape{}, dtype), drawn({2, 17, 4}, {}, dtype), {});
}

TEST_CASE("a zero point that varies along the sum is refused") {
  CHECK_THROWS_WITH(
      integer_matmul(drawn({2, 3}, Shape{3}, DType::u8), drawn({3, 2}, {}, DType::i8)),
      ContainsSubstring("constant along each sum"));
  CHECK_THROWS_WITH(integer_matmul({ones({2, 2})}, {ones({2, 2})}),
                    ContainsSubstring("int8 or uint8"));
}
