#include <graft/nn/typed.hpp>

#include "sdk/nn/fixtures.hpp"

namespace graft::nn::typed {
namespace {

using Digits = Network<Input<float, 1, 28, 28>, Conv<10, 5>, MaxPool<2>, Relu, Flatten, Dense<10>>;
static_assert(std::same_as<Digits::Output, Shape<10>>);

using Images = Network<Input<float, 4, 9, 7>, Conv<6, 3, 2, 2, 2, 2>, BatchNorm, LeakyRelu<0.2>,
                       TransposedConv<4, 3, 2, 1, 1>, Pad<1, 2>, Crop<2, 1>, Lrn<3>, Elu<>,
                       AveragePool<3, 2, 1>, Inception<1, 2, 2, 1, 1, 2>,
                       Residual<Conv<6, 3, 1, 1>, Gelu>, Expect<6, 5, 4>,
                       Concatenate<GlobalMaxPool, Sequence<Frozen<Conv<2, 1>>, GlobalAveragePool>>,
                       Dropout<0.1>, Softmax>;
static_assert(std::same_as<Images::Output, Shape<8>>);

using Words =
    Network<Input<int, 5>, Embedding<9, 4>, Attention<2, AttentionOptions{.causal = true}>,
            LayerNorm<>, Lstm<3, RecurrentOptions{.bidirectional = true}>, Transpose,
            Merge<Gru<2>, Rnn<2>, Sequence<Dense<2>, Sinusoid<>>>, Reshape<4, 3>, Tanh, LastStep,
            Identity, Sigmoid, LogSoftmax>;
static_assert(std::same_as<Words::Output, Shape<3>>);

/// A layer's type of one's own, which says that it keeps the shape and does not.
struct Liar : KeepsShape<> {
  static Layer layer() { return flatten(); }
};

}  // namespace

TEST_CASE("a typed network is the run-time one, for any batch size") {
  const Array x = ones({3, 1, 28, 28});
  const nn::Network same(sequence({conv(10, 5), max_pool(2), relu(), flatten(), dense(10)}), x, 5);
  const Runtime runtime = test::runtime_on({"native"});
  CHECK(test::values_of(runtime, Digits(5)(x)) == test::values_of(runtime, same(x)));
  CHECK(to_string(Digits()) == to_string(same));
  CHECK(Network<Input<float, 784>, Reshape<1, 28, 28>, Digits>()["1.4.bias"].size() == 10);
}

TEST_CASE("every layer gives the shape that its type says") {
  CHECK(Images()(zeros({2, 4, 9, 7})).shape() == graft::Shape{2, 8});
  CHECK(Words()(zeros({7, 5}, DType::i32)).shape() == graft::Shape{7, 3});
  CHECK_THROWS_WITH(Images()(zeros({2, 4, 9, 8})),
                    ContainsSubstring("an input of [2,4,9,7], not [2,4,9,8]"));
  CHECK_THROWS_WITH((Network<Input<float, 2, 3>, Liar>()),
                    ContainsSubstring("an output of [1,2,3], not [1,6]"));
}

}  // namespace graft::nn::typed
