#include <dlpack/dlpack.h>

#include <graft/core.hpp>
#include <numeric>
#include <random>

#include "support/catch.hpp"

using namespace graft;
using Ints = std::vector<int>;

namespace {

Tensor counting(const Shape& shape) {
  Ints values(element_count(shape));
  std::ranges::iota(values, 0);
  return Tensor::from<int>(shape, values);
}

}  // namespace

TEST_CASE("views rearrange elements and share the storage") {
  const Tensor x = counting({2, 3});
  CHECK(x.transpose({1, 0}).to_vector<int>() == Ints{0, 3, 1, 4, 2, 5});
  CHECK(x.slice(-1, {2, -1, -2}).to_vector<int>() == Ints{2, 0, 5, 3});
  CHECK(x.slice(0, {1, 2}).broadcast_to({2, 3}).to_vector<int>() == Ints{3, 4, 5, 3, 4, 5});
  CHECK(x.reshape({-1, 2}).shape() == Shape{3, 2});
  x.slice(0, {1, 2}).update<int>()[0] = 9;
  CHECK(x.to_vector<int>() == Ints{0, 1, 2, 9, 4, 5});
}

TEST_CASE("a reshaped view keeps row-major order, whatever the strides") {
  std::mt19937 random(1);
  const std::vector<Shape> targets{{48}, {2, 24}, {4, 1, 12}, {2, 2, 2, 6}, {8, 2, 3}, {6, 8}};
  int views = 0;
  for (int trial = 0; trial < 200; ++trial) {
    Axes order{0, 1, 2};
    std::shuffle(order.begin(), order.end(), random);
    const Slice columns = random() % 2 == 0 ? Slice{0, 12, 2} : Slice{8, 2, -1};
    const Tensor x = counting({2, 4, 12}).slice(2, columns).transpose(order);
    if (const auto view = x.layout().reshaped(targets[random() % targets.size()])) {
      CHECK(x.view(*view).to_vector<int>() == x.to_vector<int>());
      ++views;
    }
  }
  CHECK(views > 20);
}

TEST_CASE("a view that cannot exist is an error that gives the shapes") {
  const Tensor x = counting({2, 3});
  CHECK_THROWS_WITH(x.reshape({4}), ContainsSubstring("[2,3] cannot become [4]"));
  CHECK_THROWS_WITH(x.transpose({1, 0}).reshape({6}), ContainsSubstring("without a copy"));
  CHECK_THROWS_WITH(x.broadcast_to({2, 4}),
                    ContainsSubstring("[2,3] cannot be broadcast to [2,4]"));
  CHECK_THROWS_AS(x.transpose({0, 0}), ShapeError);
  CHECK_THROWS_AS(x.slice(1, {0, 4}), ShapeError);
  CHECK_THROWS_AS(x.slice(1, {0, 2, 0}), ShapeError);
  CHECK_THROWS_AS(x.view(View{x.layout(), 1}), ShapeError);
  CHECK_THROWS_AS(Tensor(DType::f32, {1L << 40, 1L << 40}), ShapeError);
  CHECK_THROWS_AS(Tensor(DType::f32, {-2}), ShapeError);
  CHECK_THROWS_WITH(Tensor::from<int>({3}, {1, 2}), ContainsSubstring("needs 3 values, not 2"));
  CHECK_THROWS_WITH(x.read<float>(), ContainsSubstring("int32 [2,3] is accessed as float32"));
}

TEST_CASE("reading what was never written is an error") {
  CHECK_THROWS_WITH(Tensor(DType::f32, {2}).read<float>(), ContainsSubstring("never been written"));
  CHECK_THROWS_WITH(Tensor().read<float>(), ContainsSubstring("holds nothing"));
  CHECK(Tensor(DType::f32, {0, 2}).read<float>().empty());

  Tensor x = counting({2});
  const Tensor before = x;
  x.resize({5});
  CHECK_THROWS_WITH(x.read<int>(), ContainsSubstring("never been written"));
  CHECK(before.to_vector<int>() == Ints{0, 1});
}

TEST_CASE("what a first write leaves out is zero") {
  const Tensor x(DType::i32, {3});
  x.slice(0, {1, 2}).overwrite<int>()[0] = 7;
  CHECK(x.to_vector<int>() == Ints{0, 7, 0});
}

TEST_CASE("a write guard excludes other uses, and an interrupted one leaves nothing to read") {
  const Tensor x = counting({2});
  {
    const auto values = x.update<int>();
    CHECK_THROWS_WITH(x.read<int>(), ContainsSubstring("write guard"));
  }
  CHECK(x.to_vector<int>() == Ints{0, 1});

  const auto interrupted = [&] {
    const auto values = x.overwrite<int>();
    throw std::logic_error("stop");
  };
  CHECK_THROWS_AS(interrupted(), std::logic_error);
  CHECK_THROWS_WITH(x.read<int>(), ContainsSubstring("interrupted"));
}

TEST_CASE("frozen and const memory is never written") {
  const Ints values{1, 2};
  CHECK_THROWS_WITH(Tensor::wrap({2}, std::span(values)).update<int>(),
                    ContainsSubstring("read-only"));
  CHECK_THROWS_WITH(counting({2}).freeze().overwrite<int>(), ContainsSubstring("constant"));
}

TEST_CASE("a DLPack tensor is shared, and deleted with its last view") {
  Ints values{9, 0, 1, 2, 3, 4, 5};
  std::int64_t shape[] = {3, 2};
  std::int64_t strides[] = {1, 3};
  int deletions = 0;
  DLManagedTensor source{
      {values.data(), {kDLCPU, 0}, 2, {kDLInt, 32, 1}, shape, strides, sizeof(int)},
      &deletions,
      [](DLManagedTensor* self) { ++*static_cast<int*>(self->manager_ctx); }};
  {
    const Tensor x = Tensor::from_dlpack(&source).transpose({1, 0});
    values[1] = 7;
    CHECK(x.to_vector<int>() == Ints{7, 1, 2, 3, 4, 5});
    CHECK(deletions == 0);
  }
  CHECK(deletions == 1);

  source.dl_tensor.dtype.lanes = 4;
  CHECK_THROWS_WITH(Tensor::from_dlpack(&source), ContainsSubstring("4 lanes"));
  CHECK(deletions == 1);
}
