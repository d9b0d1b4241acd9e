// Each type stands for the layer of the same name in <graft/nn/layers.hpp>, and says what it does
// to a shape. A window has one size for all its spatial axes.
#pragma once

#include <graft/nn/layers.hpp>
#include <graft/nn/typed/shape.hpp>

namespace graft::nn::typed {

/// A base for a layer that keeps the shape, if that has so many axes.
template <std::size_t LeastRank = 0>
struct KeepsShape {
  static constexpr Extents output(Extents x) {
    return x.only_if(x.rank + 1 > LeastRank, Because::it_needs_more_axes);
  }
};

// clang-format off
struct Identity : KeepsShape<> { static Layer layer() { return identity(); } };
struct Relu : KeepsShape<> { static Layer layer() { return relu(); } };
struct Gelu : KeepsShape<> { static Layer layer() { return gelu(); } };
struct Tanh : KeepsShape<> { static Layer layer() { return tanh(); } };
struct Sigmoid : KeepsShape<> { static Layer layer() { return sigmoid(); } };
struct Softmax : KeepsShape<1> { static Layer layer() { return softmax(); } };
struct LogSoftmax : KeepsShape<1> { static Layer layer() { return log_softmax(); } };
struct BatchNorm : KeepsShape<1> { static Layer layer() { return batch_norm(); } };

template <double Slope = 0.01>
struct LeakyRelu : KeepsShape<> { static Layer layer() { return leaky_relu(Slope); } };
template <double Alpha = 1.0>
struct Elu : KeepsShape<> { static Layer layer() { return elu(Alpha); } };
template <double Frequency = 1.0>
struct Sinusoid : KeepsShape<> { static Layer layer() { return sinusoid(Frequency); } };
template <double Probability = 0.5>
struct Dropout : KeepsShape<> { static Layer layer() { return dropout(Probability); } };
template <std::int64_t Axes = 1>
struct LayerNorm : KeepsShape<Axes> { static Layer layer() { return layer_norm({.axes = Axes}); } };
template <std::int64_t Size = 5>
struct Lrn : KeepsShape<1> { static Layer layer() { return lrn({.size = Size}); } };
// clang-format on

template <std::int64_t Outputs, DenseOptions Options = DenseOptions{}>
struct Dense {
  static Layer layer() { return dense(Outputs, Options); }
  static constexpr Extents output(Extents x) {
    return x.rank == 0 ? KeepsShape<1>::output(x) : x.with(x.rank - 1, Outputs);
  }
};

template <std::int64_t Count, std::int64_t Size>
struct Embedding {
  static Layer layer() { return embedding(Count, Size); }
  static constexpr Extents output(Extents x) { return x.with(x.rank, Size); }
};

template <std::int64_t... Sizes>
struct Reshape {
  static Layer layer() { return reshape({Sizes...}); }
  static constexpr Extents output(Extents x) {
    return Shape<Sizes...>::extents.only_if(((Sizes > 0) && ...), Because::a_size_is_not_positive)
        .only_if(x.count() == (Sizes * ... * 1), Because::the_count_of_elements_differs);
  }
};

struct Flatten {
  static Layer layer() { return flatten(); }
  static constexpr Extents output(Extents x) { return Extents{}.with(0, x.count()); }
};

struct Transpose {
  static Layer layer() { return transpose(); }
  static constexpr Extents output(Extents x) {
    return KeepsShape<2>::output(x).with(0, x[1]).with(1, x[0]);
  }
};

// Images.

/// The image with so many channels, and `resize(extent)` on each spatial axis.
constexpr Extents resized(Extents x, std::int64_t channels, Because if_empty, const auto& resize) {
  x = x.only_if(x.rank >= 2 && x.rank <= 4, Because::it_needs_channels_and_1_to_3_spatial_axes);
  for (std::size_t axis = 1; axis < x.rank; ++axis) {
    x = x.only_if(resize(x[axis]) > 0, if_empty).with(axis, resize(x[axis]));
  }
  return x.with(0, channels);
}

constexpr Extents slid(Extents x, std::int64_t channels, std::int64_t reach, std::int64_t stride,
                       std::int64_t padding) {
  if (reach < 1 || stride < 1) return x.only_if(false, Because::a_size_is_not_positive);
  return resized(x, channels, Because::the_window_is_larger_than_the_input, [=](std::int64_t size) {
    return size + 2 * padding < reach ? 0 : (size + 2 * padding - reach) / stride + 1;
  });
}

template <std::int64_t Filters, std::int64_t Size, std::int64_t Stride = 1,
          std::int64_t Padding = 0, std::int64_t Dilation = 1, std::int64_t Groups = 1>
struct Conv {
  static Layer layer() {
    return conv(Filters, Size,
                {.stride = Stride, .padding = Padding, .dilation = Dilation, .groups = Groups});
  }
  static constexpr Extents output(Extents x) {
    return slid(x, Filters, (Size - 1) * Dilation + 1, Stride, Padding)
        .only_if(Groups > 0 && x[0] % Groups == 0 && Filters % Groups == 0,
                 Because::the_groups_do_not_divide_the_channels_and_filters);
  }
};

template <std::int64_t Filters, std::int64_t Size, std::int64_t Stride = 1,
          std::int64_t Padding = 0, std::int64_t OutputPadding = 0>
struct TransposedConv {
  static Layer layer() {
    return transposed_conv(Filters, Size, {.stride = Stride, .padding = Padding}, OutputPadding);
  }
  static constexpr Extents output(Extents x) {
    return resized(x, Filters, Because::nothing_would_be_left, [](std::int64_t size) {
      return (size - 1) * Stride + Size + OutputPadding - 2 * Padding;
    });
  }
};

template <std::int64_t Size, std::int64_t Stride = Size, std::int64_t Padding = 0>
struct MaxPool {
  static Layer layer() { return max_pool(Size, {.stride = Stride, .padding = Padding}); }
  static constexpr Extents output(Extents x) { return slid(x, x[0], Size, Stride, Padding); }
};

template <std::int64_t Size, std::int64_t Stride = Size, std::int64_t Padding = 0>
struct AveragePool : MaxPool<Size, Stride, Padding> {
  static Layer layer() { return average_pool(Size, {.stride = Stride, .padding = Padding}); }
};

struct GlobalMaxPool {
  static Layer layer() { return global_max_pool(); }
  static constexpr Extents output(Extents x) { return {{x[0]}, 1, slid(x, x[0], 1, 1, 0).flaw}; }
};

struct GlobalAveragePool : GlobalMaxPool {
  static Layer layer() { return global_average_pool(); }
};

template <std::int64_t Before, std::int64_t After = Before>
struct Pad {
  static Layer layer() { return pad(Before, After); }
  static constexpr Extents output(Extents x) {
    return resized(x, x[0], Because::nothing_would_be_left,
                   [](std::int64_t size) { return Before + size + After; });
  }
};

template <std::int64_t Before, std::int64_t After = Before>
struct Crop : Pad<-Before, -After> {
  static Layer layer() { return crop(Before, After); }
};

template <std::int64_t Ones, std::int64_t BeforeThrees, std::int64_t Threes,
          std::int64_t BeforeFives, std::int64_t Fives, std::int64_t Pooled>
struct Inception : Conv<Ones + Threes + Fives + Pooled, 1> {
  static Layer layer() {
    return inception({Ones, BeforeThrees, Threes, BeforeFives, Fives, Pooled});
  }
};

// Sequences.

constexpr Extents as_sequence(Extents x) {
  return x.only_if(x.rank == 2, Because::it_needs_the_axes_time_and_features);
}

template <std::int64_t Size, RecurrentOptions Options = RecurrentOptions{}>
struct Rnn {
  static Layer layer() { return rnn(Size, Options); }
  static constexpr Extents output(Extents x) {
    return as_sequence(x).with(1, Options.bidirectional ? 2 * Size : Size);
  }
};

template <std::int64_t Size, RecurrentOptions Options = RecurrentOptions{}>
struct Lstm : Rnn<Size, Options> {
  static Layer layer() { return lstm(Size, Options); }
};

template <std::int64_t Size, RecurrentOptions Options = RecurrentOptions{}>
struct Gru : Rnn<Size, Options> {
  static Layer layer() { return gru(Size, Options); }
};

template <std::int64_t Heads, AttentionOptions Options = AttentionOptions{}>
struct Attention {
  static Layer layer() { return attention(Heads, Options); }
  static constexpr Extents output(Extents x) {
    return as_sequence(x).only_if(Heads > 0 && x[1] % Heads == 0,
                                  Because::the_heads_do_not_divide_the_features);
  }
};

struct LastStep {
  static Layer layer() { return last_step(); }
  static constexpr Extents output(Extents x) {
    Extents rest{.flaw = KeepsShape<1>::output(x).flaw};
    for (std::size_t axis = 1; axis < x.rank; ++axis) {
      rest = rest.with(axis - 1, x[axis]);
    }
    return rest;
  }
};

}  // namespace graft::nn::typed
