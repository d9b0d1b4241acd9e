// Shapes as types, and how a layer's type takes one to the next.
#pragma once

#include <graft/types/dims.hpp>
#include <utility>

namespace graft::nn::typed {

/// Why a layer does not take a shape.
enum class Because {
  it_fits,
  it_needs_more_axes,
  it_needs_channels_and_1_to_3_spatial_axes,
  it_needs_the_axes_time_and_features,
  it_needs_another_shape,
  a_size_is_not_positive,
  the_window_is_larger_than_the_input,
  the_groups_do_not_divide_the_channels_and_filters,
  the_heads_do_not_divide_the_features,
  the_count_of_elements_differs,
  nothing_would_be_left,
  its_branches_give_shapes_that_differ,
};

/// The shape of one example as a value, or the reason why there is none.
struct Extents {
  std::array<std::int64_t, kMaxRank> values{};
  std::size_t rank = 0;
  Because flaw = Because::it_fits;

  constexpr std::int64_t operator[](std::size_t axis) const { return values[axis]; }
  constexpr std::int64_t count() const {
    std::int64_t product = 1;
    for (std::size_t axis = 0; axis < rank; ++axis) {
      product *= values[axis];
    }
    return product;
  }
  /// With another extent on one axis, which may be a new last one.
  constexpr Extents with(std::size_t axis, std::int64_t extent) const {
    Extents changed = only_if(extent > 0, Because::a_size_is_not_positive);
    changed.values[axis] = extent;
    changed.rank = axis < rank ? rank : axis + 1;
    return changed;
  }
  /// The first flaw is the one that is kept.
  constexpr Extents only_if(bool condition, Because otherwise) const {
    return {values, rank, condition || flaw != Because::it_fits ? flaw : otherwise};
  }
};

/// The shape of one example. The batch's axis comes before it, and its extent is a run-time value.
template <std::int64_t... Sizes>
struct Shape {
  static constexpr Extents extents{{Sizes...}, sizeof...(Sizes)};

  static graft::Shape for_batch(std::int64_t batch) { return {batch, Sizes...}; }
};

/// Never defined: the compiler's message for that shows the layer, the reason, the shape that the
/// layer is given and any others that matter.
template <class Layer, Because Reason, class Given, class... Others>
struct LayerDoesNotFit;

/// What follows a layer that does not fit, so that there is only one message.
struct NoShape {};

/// NoShape, and an error. The result's type is deduced so that even `decltype` finds the error.
template <class Layer, Because Reason, class... Shapes>
constexpr auto misfit() {
  // NOLINTNEXTLINE(bugprone-sizeof-expression): it only asks for the definition.
  static_assert(sizeof(LayerDoesNotFit<Layer, Reason, Shapes...>) > 0);
  return NoShape{};
}

template <Extents Value, std::size_t... Axis>
constexpr auto shape_of(std::index_sequence<Axis...> /*axes*/) {
  return Shape<Value[Axis]...>{};
}

/// A layer's type has `static nn::Layer layer()`, which makes the run-time layer, and one of:
///
///     static constexpr Extents output(Extents given);
///     static constexpr auto through_parts(auto given);  // From one Shape to another.
template <class Layer, class Given>
constexpr auto output_of(Given given) {
  if constexpr (std::is_same_v<Given, NoShape>) {
    return given;
  } else if constexpr (!requires { Layer::output(Given::extents); }) {
    return Layer::through_parts(given);
  } else {
    constexpr Extents kOutput = Layer::output(Given::extents);
    if constexpr (kOutput.flaw == Because::it_fits) {
      return shape_of<kOutput>(std::make_index_sequence<kOutput.rank>());
    } else {
      return misfit<Layer, kOutput.flaw, Given>();
    }
  }
}

/// The Shape that the layer gives for this one.
template <class Layer, class Given>
using OutputOf = decltype(output_of<Layer>(Given{}));

}  // namespace graft::nn::typed
