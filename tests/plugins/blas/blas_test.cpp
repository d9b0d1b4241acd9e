// What `graft check blas` cannot see: threads, limits and the reasons for declining.
#include <filesystem>
#include <graft/core.hpp>

#include "support/catch.hpp"

namespace {

using namespace graft;

Runtime blas(std::size_t threads) {
  return Runtime{Config{.backends = {"blas"}, .threads = threads}};
}

Tensor filled(const Shape& shape, float value) {
  return Tensor::from<float>(shape, std::vector<float>(element_count(shape), value));
}

/// Why the plugin declines a problem, or nothing.
template <class C>
std::string objection(const typename C::Params& params, const std::vector<Layout>& layouts) {
  const auto problem = AnyProblem::of<C>(params, {layouts.begin(), layouts.end()});
  return blas(1).backend("blas").query(problem).reason;
}

}  // namespace

TEST_CASE("blas offers the BLAS family and nothing else") {
  const Backend backend = blas(1).backend("blas");
  std::string names;
  for (const CapabilityInfo& capability : catalogue()) {
    if (backend.offers(capability.id)) names.append(capability.name).append(" ");
  }
  CHECK(names == "gemm gemv axpy dot nrm2 asum scal swap ");
  CHECK(backend.uses_host_memory());
}

TEST_CASE("on one thread, a large product leaves no thread of OpenBLAS's behind") {
  const Tensor a = filled({300, 300}, 1);
  const Tensor c = Tensor::like(a);
  blas(1).require<Gemm>()(a, a, c);
  CHECK(c.to_vector<float>() == std::vector<float>(c.size(), 300));
  const std::filesystem::directory_iterator threads("/proc/self/task");
  CHECK(std::distance(begin(threads), end(threads)) == 1);
}

TEST_CASE("a sum of more float32 ones than float32 can count is right") {
  const Tensor x = filled({(1 << 24) + (1 << 10)}, 1);
  const Tensor sum(DType::f32, {});
  blas(2).require<Asum>()(x, sum);
  CHECK(sum.read<float>()[0] == static_cast<float>(x.size()));
}

TEST_CASE("what OpenBLAS would refuse or get wrong is declined with the reason") {
  const Layout vector = Layout::dense(DType::f32, {2});
  const Layout matrix = Layout::dense(DType::f32, {2, 2});
  const Layout far_rows{DType::f32, {2, 2}, {std::int64_t{1} << 31, 1}};
  CHECK_THAT(objection<Gemm>({}, {far_rows, matrix, matrix}), ContainsSubstring("32 bits"));
  CHECK_THAT(objection<Gemv>({}, {far_rows, vector, vector}), ContainsSubstring("32 bits"));
  CHECK_THAT(objection<Scal>({}, {{DType::f32, {2}, {std::int64_t{1} << 31}}}),
             ContainsSubstring("32 bits"));
  CHECK_THAT(objection<Gemm>({}, {{DType::f32, {2, 2}, {1, 1}}, matrix, matrix}),
             ContainsSubstring("stride of 1"));
  CHECK_THAT(objection<Axpy>({}, {{DType::f32, {2}, {0}}, vector}),
             ContainsSubstring("cannot be 0"));
  CHECK_THAT(objection<Scal>({1e-60}, {vector}), ContainsSubstring("drops NaN"));
  CHECK_THAT(objection<Scal>({}, {Layout::dense(DType::f16, {2})}), ContainsSubstring("float32"));
  CHECK(objection<Scal>({}, {Layout::dense(DType::f32, {std::int64_t{1} << 33})}).empty());
}
