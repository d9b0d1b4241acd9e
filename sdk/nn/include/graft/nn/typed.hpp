// Networks declared as types, whose shapes are inferred and checked when the program is compiled.
//
//     using namespace graft::nn::typed;
//     using Net = Network<Input<float, 1, 28, 28>, Conv<10, 5>, Relu, Flatten, Dense<10>>;
//     static_assert(std::same_as<Net::Output, Shape<10>>);
//     const Net network(/*seed=*/1);  // An nn::Network, for any batch size.
#pragma once

#include <graft/graph/program.hpp>
#include <graft/nn/network.hpp>
#include <graft/nn/typed/combinators.hpp>
#include <graft/nn/typed/layers.hpp>

namespace graft::nn::typed {

/// The element type and the shape of one example.
template <class Element, std::int64_t... Sizes>
struct Input {
  static constexpr DType dtype = dtype_of<Element>;
  using Example = Shape<Sizes...>;
};

/// The layer, which throws unless its inputs and outputs are batches of these shapes. A Stepper may
/// give it any length.
Layer with_shapes(const Layer& layer, const graft::Shape& input, const graft::Shape& output);

/// These layers in turn. Its type is a layer's too, which fits only its own input.
template <class In, class... Layers>
class Network : public nn::Network {
 public:
  using Output = OutputOf<Sequence<Layers...>, typename In::Example>;

  explicit Network(std::uint64_t seed = 0)
      : nn::Network(layer(), placeholder(In::dtype, In::Example::for_batch(1)), seed) {}

  static Layer layer() {
    if constexpr (std::is_same_v<Output, NoShape>) {
      return identity();  // The error has been reported.
    } else {
      return with_shapes(Sequence<Layers...>::layer(), In::Example::for_batch(1),
                         Output::for_batch(1));
    }
  }

  template <class Given>
  static constexpr auto through_parts(Given /*given*/) {
    if constexpr (std::is_same_v<Given, typename In::Example>) {
      return Output{};
    } else {
      return misfit<Network, Because::it_needs_another_shape, Given, typename In::Example>();
    }
  }
};

}  // namespace graft::nn::typed
