#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <future>

#include "sdk/scalar/checks.hpp"

namespace graft::test {
namespace {

namespace s = scalar;

constexpr auto kProduct = [](const auto& x) {
  NumberOf<decltype(x)> product = 1;
  for (const auto& factor : x) {
    product *= factor;
  }
  return product;
};

Numbers gradient_at(const auto& f, const Numbers& x) {
  Numbers gradient(x.size(), std::nan(""));
  s::grad(f, x, gradient);
  return gradient;
}

long page_faults() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_minflt;
}

}  // namespace

TEST_CASE("a product with zeros has the right gradient") {
  CHECK(gradient_at(kProduct, {2, 3, 5}) == Numbers{15, 10, 6});
  CHECK(gradient_at(kProduct, {2, 0, 5}) == Numbers{0, 10, 0});
  CHECK(gradient_at(kProduct, {0, 3, 0}) == Numbers{0, 0, 0});
}

TEST_CASE("a shared value that is doubled 100 times is differentiated once") {
  const auto doubled = [](const auto& x) {
    auto y = x[0];
    for (int i = 0; i < 100; ++i) {
      y = y + y;
    }
    return y;
  };
  CHECK(gradient_at(doubled, {3}) == Numbers{0x1p100});
  CHECK(s::jvp(doubled, Numbers{3}, Numbers{1}).second == 0x1p100);
}

TEST_CASE("the inputs are a range for ordinary loops, branches and algorithms") {
  STATIC_REQUIRE(std::ranges::random_access_range<s::Variables<>>);
  STATIC_REQUIRE(std::ranges::sized_range<s::Variables<>>);
  const auto f = [](const auto& x) {
    using T = NumberOf<decltype(x)>;
    std::vector<T> sorted(x.begin(), x.end());
    std::sort(sorted.begin(), sorted.end());
    T y = std::accumulate(x.rbegin(), x.rend(), T(), [](T sum, T next) { return sum / 2 + next; });
    for (auto& element : x) {  // NOLINT(readability-qualified-auto): as users write it.
      if (element > 1) y *= element;
    }
    while (y > 1) {
      y = y / x.back();
    }
    return y * sorted[1] + *std::max_element(x.begin(), x.end()) * std::min(x[0], x.front() * x[2]);
  };
  check_gradient(f, {0.3, 2.5, -1.2, 1.7});
}

TEST_CASE("the result may be a constant or an input, and there may be no inputs") {
  CHECK(gradient_at([](const auto&) { return 7.0; }, {1, 2}) == Numbers{0, 0});
  CHECK(gradient_at([](const auto& x) { return x.last(2)[1]; }, {1, 2, 3}) == Numbers{0, 0, 1});
  CHECK(gradient_at([](const auto& x) { return x[0] * value_of(x[0]); }, {3}) == Numbers{3});
  CHECK(s::grad(kProduct, {}, {}) == 1);
}

TEST_CASE("float32 has a tape of its own") {
  const std::vector<float> x{2, 3};
  const auto f = [](const auto& at) { return 0.5 * pow(at[0], 3) + maximum(at[1], 1); };
  CHECK(s::value_and_grad(f, x) == std::pair(7.0F, std::vector{6.0F, 1.0F}));
}

TEST_CASE("a tape of many pages gives the right gradient, and its memory is used again") {
  Numbers x(1'000'000);
  for (std::size_t i = 0; i < x.size(); ++i) {
    x[i] = i % 2 == 0 ? 2 : 0.5;
  }
  Numbers gradient(x.size());
  s::release_tapes();
  const long start = page_faults();
  s::grad(kProduct, x, gradient);
  const long cold = page_faults() - start;
  CHECK(s::grad(kProduct, x, gradient) == 1);
  CHECK(page_faults() - start - cold < cold / 4);
  CHECK(std::ranges::equal(gradient, x, [](double slope, double at) { return slope == 1 / at; }));
}

TEST_CASE("each thread has its own tape") {
  std::vector<std::future<bool>> threads;
  threads.reserve(8);
  for (int thread = 0; thread < 8; ++thread) {
    threads.push_back(std::async(std::launch::async, [a = 1.0 + thread] {
      bool right = true;
      for (int turn = 0; turn < 2000; ++turn) {
        right = right && gradient_at(kProduct, {a, 2, 3}) == Numbers{6, 3 * a, 2 * a};
      }
      return right;
    }));
  }
  for (std::future<bool>& thread : threads) {
    CHECK(thread.get());
  }
}

TEST_CASE("an active value is refused outside the call that made it") {
  const auto refusal = ContainsSubstring("outside the call that made it");
  s::Active<> kept;
  gradient_at([&](const auto& x) { return kept = x[0] * x[0]; }, {3});
  CHECK(kept == 9);
  CHECK_THROWS_WITH(kept * 2, refusal);
  CHECK_THROWS_WITH(gradient_at([&](const auto& x) { return x[0] * kept; }, {3}), refusal);
  CHECK_THROWS_WITH(gradient_at([&](const auto&) { return kept; }, {3}), refusal);

  const auto on_another_thread = [](const auto& x) {
    return std::async(std::launch::async, [&] { return x[0] * x[0]; }).get();
  };
  CHECK_THROWS_WITH(gradient_at(on_another_thread, {3}), refusal);

  const auto captured_by_inner = [](const auto& x) {
    return gradient_at([&](const auto& y) { return x[0] * y[0]; }, {1})[0];
  };
  CHECK_THROWS_WITH(gradient_at(captured_by_inner, {3}), refusal);
}

TEST_CASE("an unrelated gradient, even one that throws, leaves the outer one alone") {
  const auto f = [](const auto& x) {
    const auto before = x[0] * x[1];
    const double ten = gradient_at(kProduct, {2, 3, 5})[1];
    const auto failing = [](const auto& y) { return std::vector{y[0] * y[0]}.at(1); };
    CHECK_THROWS_AS(gradient_at(failing, {1}), std::out_of_range);
    return before * ten * x[0];
  };
  CHECK(gradient_at(f, {2, 3}) == Numbers{120, 40});
}

TEST_CASE("sizes that differ are refused") {
  const Numbers x{1, 2, 3};
  Numbers two(2);
  CHECK_THROWS_WITH(s::grad(kProduct, x, two),
                    ContainsSubstring("3 elements and the gradient has 2"));
  CHECK_THROWS_WITH(s::jvp(kProduct, x, two), ContainsSubstring("the direction has 2"));
}

TEST_CASE("running out of indices is an error") {
  // Address space for inputs that use up nearly all the indices. Only one page is ever touched.
  constexpr std::size_t kCount = std::size_t{1} << 32;
  void* zeros =
      mmap(nullptr, kCount * sizeof(double), PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  REQUIRE(zeros != MAP_FAILED);
  const std::span all(static_cast<double*>(zeros), kCount);
  const std::span most = all.first(kCount - 20'000);
  const auto long_loop = [](const auto& x) { return kProduct(x.first(30'000)); };
  const auto many_outputs = [](const auto& x) {
    const auto keep = [](auto state, auto element) { return std::pair(state, element); };
    return s::map_accum(keep, 0, x.first(30'000)).first;
  };
  CHECK_THROWS_AS(s::grad(long_loop, all, all), std::length_error);
  CHECK_THROWS_WITH(s::grad(long_loop, most, most), ContainsSubstring("run out of indices"));
  CHECK_THROWS_AS(s::grad(many_outputs, most, most), std::length_error);
  munmap(zeros, kCount * sizeof(double));
  CHECK(gradient_at(kProduct, {2, 3}) == Numbers{3, 2});
}

}  // namespace graft::test
