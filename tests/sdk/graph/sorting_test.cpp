#include <algorithm>
#include <numeric>

#include "fixtures.hpp"

using namespace graft;
using namespace graft::test;
using Ints = std::vector<std::int64_t>;

TEST_CASE("top_k picks what a stable sort puts first, at any length") {
  const auto [length, k] = GENERATE(table<std::int64_t, std::int64_t>(
      {{1, 1}, {7, 0}, {7, 7}, {8, 1}, {100, 100}, {300, 290}, {1003, 5}, {9001, 40}, {2999, 90}}));
  const bool largest = GENERATE(true, false);
  const std::string backend = GENERATE("native", "reference", "subset");
  // Many ties; few ties; and mostly NaN, beside both infinities.
  std::mt19937 random(1);
  std::vector<float> values;
  for (const auto& [kinds, nans] : {std::pair{10U, 1U}, {100'000U, 1U}, {3U, 198U}}) {
    for (std::int64_t i = 0; i < length; ++i) {
      const auto kind = static_cast<float>(random() % kinds);
      const float number = kind < 2 ? (kind - 0.5F) * INFINITY : kind;
      values.push_back(random() % 200 < nans ? NAN : number);
    }
  }
  Ints expected;
  for (const float* row : {values.data(), &values[length], &values[2 * length]}) {
    const auto key = [&](std::int64_t i) {
      return std::isnan(row[i]) ? std::pair(1, 0.0F) : std::pair(0, row[i]);
    };
    Ints order(length);
    std::ranges::iota(order, 0);
    std::ranges::stable_sort(order, [&](std::int64_t a, std::int64_t b) {
      return largest ? key(b) < key(a) : key(a) < key(b);
    });
    expected.insert(expected.end(), order.begin(), order.begin() + k);
  }
  const Array x = Array::from<float>({3, length}, values);
  CAPTURE(length, k, largest, backend);
  const Array positions = top_k(x, k, -1, largest).positions;
  CHECK(evaluate(runtime_on({backend}), positions).to_vector<std::int64_t>() == expected);
}

TEST_CASE("sorting works along any axis, in any dtype, and under vmap") {
  const Runtime runtime = runtime_on({GENERATE("native", "subset")});
  const Array x = Array::from<float>({3, 2}, {5, 0, 1, 7, 3, 0});
  for (const DType dtype : {DType::f32, DType::f16, DType::u8, DType::i32, DType::u64}) {
    CHECK(sort(cast(x, dtype)).dtype() == dtype);
    CHECK(values_of(runtime, sort(cast(x, dtype), 0)) == Doubles{1, 0, 3, 0, 5, 7});
    CHECK(values_of(runtime, argsort(cast(x, dtype), 0, true)) == Doubles{0, 1, 2, 0, 1, 2});
  }
  CHECK(values_of(runtime, argsort(x > 2)) == Doubles{1, 0, 0, 1, 1, 0});
  const auto best = [](const Array& row) { return top_k(row, 1, 0).values; };
  CHECK(values_of(runtime, vmap(best)(x)) == Doubles{5, 7, 3});
  CHECK(values_of(runtime, sort(zeros({2, 0}))).empty());
}

TEST_CASE("a gradient reaches the elements that top_k chose") {
  const auto loss = [](const Array& x) {
    return dot(top_k(x, 2).values, arange(2, DType::f32) + 1);
  };
  const Array x = Array::from<float>({4}, {3, 1, 4, 2});
  CHECK(values_of(runtime_on({"native"}), grad(loss)(x)) == Doubles{2, 0, 1, 0});
}

TEST_CASE("top_k refuses more elements than there are") {
  CHECK_THROWS_WITH(top_k(zeros({3}), 4), ContainsSubstring("from 0 to the axis's extent"));
  CHECK_THROWS_AS(argsort(zeros({})), ShapeError);
}
