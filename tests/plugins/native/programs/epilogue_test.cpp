// Epilogues on products large enough to be cut into blocks and tasks, against the product followed
// by a Map. The factors are small whole numbers, so the two must agree to the bit.
#include <graft/capabilities.hpp>
#include <graft/core.hpp>
#include <random>

#include "support/catch.hpp"

namespace graft::test {
namespace {

Tensor whole_numbers(const Shape& shape, const Axes& order) {
  const Layout layout = Layout::dense(DType::f32, shape, order);
  const Tensor storage(DType::f32, {layout.size()});
  std::minstd_rand random(layout.size());
  for (float& value : storage.overwrite<float>()) {
    value = static_cast<float>(random() % 5) - 2;
  }
  return storage.view({layout});
}

/// An element that is visited twice, or never, or with another's inputs, comes out wrong.
MapProgram telltale_epilogue() {
  MapBuilder builder;
  const MapValue product = builder.input(DType::f32);
  const MapValue biased = product + builder.input(DType::f32);
  const MapValue scaled = biased * biased.like(4) + builder.input(DType::f32);
  builder.output(scaled + builder.cast(builder.index(), DType::f32));
  return builder.program();
}

/// The kind that tiles apply in their registers.
MapProgram usual_epilogue() {
  MapBuilder builder;
  const MapValue product = builder.input(DType::f32);
  const MapValue biased = product + builder.input(DType::f32);
  builder.output(maximum(biased + builder.input(DType::f32), biased.like(0)));
  return builder.program();
}

Runtime on_threads(std::size_t threads) {
  Config config;
  config.threads = threads;
  return Runtime(config);
}

struct Factors {
  Tensor left, right;
};

/// Tries the result and the residual in each of `orders`. The bias varies along axis 1.
template <class Fused, class Plain>
void compare(const Runtime& runtime, const typename Fused::Params& fused,
             const typename Plain::Params& plain, const Factors& factors, const Shape& shape,
             const std::vector<Axes>& orders) {
  Shape stored = Dims::filled(shape.size(), 1);
  stored[1] = shape[1];
  const Tensor bias = whole_numbers(stored, orders[0]).broadcast_to(shape);
  const Tensor product(DType::f32, shape);
  runtime.require<Plain>()(plain, factors.left, factors.right, product);
  for (const Axes& residual_order : orders) {
    const Tensor residual = whole_numbers(shape, residual_order);
    const Tensor expected(DType::f32, shape);
    runtime.require<Map>()(fused.epilogue, product, bias, residual, expected);
    for (const Axes& order : orders) {
      CAPTURE(to_string(shape), to_string(order), to_string(residual_order));
      const Tensor actual(Layout::dense(DType::f32, shape, order));
      runtime.require<Fused>()(fused, factors.left, factors.right, bias, residual, actual);
      CHECK(std::ranges::equal(actual.to_vector<float>(), expected.read<float>()));
    }
  }
}

}  // namespace

TEST_CASE("an epilogue meets each element of a matrix product once") {
  const Runtime runtime = on_threads(GENERATE(1, 3));
  const MapProgram epilogue = GENERATE(telltale_epilogue(), usual_epilogue());
  // Wide, tall, deep in several blocks, so deep as to be split, and batched.
  for (const auto& [batch, m, n, k] : {std::array<std::int64_t, 4>{1, 23, 5003, 7},
                                       {1, 5000, 21, 30},
                                       {1, 101, 700, 1300},
                                       {1, 8, 24, 40'000},
                                       {59, 31, 45, 20}}) {
    const Factors factors{whole_numbers({batch, m, k}, {0, 1, 2}),
                          whole_numbers({batch, k, n}, {0, 1, 2})};
    compare<FusedGemm, Gemm>(runtime, {epilogue}, {}, factors, {batch, m, n},
                             {{0, 1, 2}, {0, 2, 1}});
  }
}

TEST_CASE("an epilogue meets each element of a convolution once") {
  const Runtime runtime = on_threads(GENERATE(1, 3));
  const MapProgram epilogue = GENERATE(telltale_epilogue(), usual_epilogue());
  const std::vector<Axes> orders{{0, 1, 2, 3}, {0, 2, 3, 1}};
  for (const std::int64_t groups : {1, 2, 20}) {
    // A stride keeps any transform away, which would be inexact.
    const Convolution::Params params{{.stride = {2, 1}, .pad_before = {1, 1}}, groups};
    const Factors factors{whole_numbers({6, 20, 40, 35}, orders[groups % 2]),
                          whole_numbers({20, 20 / groups, 3, 3}, orders[0])};
    const Shape shape =
        Convolution::output_shape(params, factors.left.shape(), factors.right.shape());
    compare<FusedConvolution, Convolution>(runtime, {params, epilogue}, params, factors, shape,
                                           orders);
  }
}

}  // namespace graft::test
