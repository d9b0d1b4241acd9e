#include <cmath>
#include <graft/io.hpp>

#include "support/catch.hpp"

namespace {

using namespace graft;

template <class To, class From>
To converted(From value) {
  return io::convert(Tensor::from<From>({}, {value}), dtype_of<To>).template read<To>()[0];
}

}  // namespace

TEST_CASE("a conversion keeps every integer, or throws") {
  CHECK(converted<std::uint64_t>(INT64_MAX) == INT64_MAX);
  CHECK(converted<std::int8_t>(-128.0) == -128);
  CHECK(converted<float>(16777216) == 16777216.0F);
  CHECK(converted<bool>(1.0));
  CHECK_THROWS_WITH(converted<float>(16777217),
                    "element 0 of int32 [] is 16777217, which float32 cannot hold");
  CHECK_THROWS_AS(converted<double>(INT64_MAX), ShapeError);
  CHECK_THROWS_AS(converted<std::int64_t>(UINT64_MAX), ShapeError);
  CHECK_THROWS_AS(converted<std::int64_t>(0x1p63), ShapeError);
  CHECK_THROWS_AS(converted<std::uint8_t>(-1), ShapeError);
  CHECK_THROWS_AS(converted<bool>(2), ShapeError);
  CHECK_THROWS_WITH(converted<std::int32_t>(0.1), ContainsSubstring("is 0.1, which int32"));
  CHECK_THROWS_AS(converted<std::int32_t>(NAN), ShapeError);
}

TEST_CASE("a float is rounded once, and may not overflow") {
  CHECK(converted<float>(0.1) == 0.1F);
  CHECK(std::isnan(converted<float>(std::nan(""))));
  CHECK(converted<float>(-HUGE_VAL) == -HUGE_VALF);
  // Through float32 this would become a tie, and go down.
  CHECK(static_cast<float>(converted<Float16>(1 + 0x1p-11 + 0x1p-40)) == 1 + 0x1p-10F);
  CHECK_THROWS_AS(converted<float>(1e39), ShapeError);
  CHECK_THROWS_AS(converted<Float16>(1e5F), ShapeError);
}

TEST_CASE("a conversion covers a long, strided tensor") {
  std::vector<std::int64_t> values(6000);
  values[5998] = 300;
  const Tensor even = Tensor::from<std::int64_t>({3000, 2}, values).slice(1, {0, 1});
  CHECK(io::convert(even, DType::i16).read<std::int16_t>().back() == 300);
  CHECK_THROWS_WITH(io::convert(even, DType::i8), ContainsSubstring("element 2999 "));
}
