#include <graft/plugin/blas_layout.hpp>

#include "support/catch.hpp"

namespace {

using namespace graft;
using plugin::BlasGemm;

Operand strided(const Shape& shape, const Strides& strides) {
  return Layout{DType::f32, shape, strides};
}

std::optional<BlasGemm> product(const Strides& a, const Strides& b, const Strides& c) {
  return BlasGemm::of({{}, std::array{strided({2, 4}, a), strided({4, 3}, b), strided({2, 3}, c)}});
}

}  // namespace

TEST_CASE("a row-major product is the column-major one of its factors swapped") {
  const BlasGemm gemm = product({7, 1}, {1, 4}, {3, 1}).value();
  CHECK(gemm.swapped);
  CHECK(Dims{gemm.m, gemm.n, gemm.k} == Dims{3, 2, 4});
  CHECK((gemm.left.transposed && !gemm.right.transposed));
  CHECK(Dims{gemm.left.leading, gemm.right.leading, gemm.c.leading} == Dims{4, 7, 3});
  CHECK_FALSE(product({7, 1}, {1, 4}, {1, 2}).value().swapped);
}

TEST_CASE("gaps within both axes, reversed axes and repeated rows are no BLAS matrix") {
  for (const Strides& a :
       {Strides{8, 2}, Strides{-4, 1}, Strides{4, -1}, Strides{0, 1}, Strides{3, 1}}) {
    CHECK_FALSE(product(a, {3, 1}, {3, 1}));
  }
}

TEST_CASE("batch axes merge where every operand lets them") {
  const Operand dense = Layout::dense(DType::f32, {5, 6, 2, 2});
  const auto batch = [&](const Strides& b) {
    return BlasGemm::of({{}, std::array{dense, strided(dense.shape, b), dense}}).value().batch;
  };
  const auto shared = batch({0, 0, 2, 1});
  REQUIRE(shared.size() == 1);
  CHECK((shared[0].extent == 30 && shared[0].strides == Strides{4, 0, 4}));
  CHECK(batch({4, 0, 2, 1}).size() == 2);
}

TEST_CASE("operands are vectors if one loop pairs their elements") {
  const auto vectors = [](const Strides& x, const Strides& y) {
    return plugin::blas_vectors(std::array{strided({2, 3}, x), strided({2, 3}, y)});
  };
  const auto pair = vectors({-2, -4}, {1, 2}).value();
  CHECK(Dims{pair[0].count, pair[0].increment, pair[0].lowest()} == Dims{6, -2, -10});
  CHECK(Dims{pair[1].count, pair[1].increment, pair[1].lowest()} == Dims{6, 1, 0});
  CHECK_FALSE(vectors({3, 1}, {1, 2}));
  CHECK_FALSE(vectors({0, 0}, {3, 1}));
}
