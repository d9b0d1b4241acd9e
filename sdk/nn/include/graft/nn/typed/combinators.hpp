#pragma once

#include <graft/nn/layers/combinators.hpp>
#include <graft/nn/layers/shapes.hpp>
#include <graft/nn/typed/shape.hpp>

namespace graft::nn::typed {

template <class... Layers>
struct Sequence;

template <>
struct Sequence<> {
  static Layer layer() { return identity(); }
  static constexpr auto through_parts(auto given) { return given; }
};

template <class First, class... Rest>
struct Sequence<First, Rest...> {
  static Layer layer() { return sequence({First::layer(), Rest::layer()...}); }
  static constexpr auto through_parts(auto given) {
    return output_of<Sequence<Rest...>>(output_of<First>(given));
  }
};

/// The shape of a layer whose branches give these: the same, unless they are joined.
template <class Whole, bool Joins, class Given, class First, class... Rest>
constexpr auto from_branches() {
  if constexpr (std::is_same_v<First, NoShape> || (std::is_same_v<Rest, NoShape> || ...)) {
    return NoShape{};
  } else if constexpr (!Joins && (std::is_same_v<First, Rest> && ...)) {
    return First{};
  } else if constexpr (Joins && First::extents.rank > 0 &&
                       ((Rest::extents.with(0, First::extents[0]).values == First::extents.values &&
                         Rest::extents.rank > 0) &&
                        ...)) {
    constexpr Extents kJoined =
        First::extents.with(0, (First::extents[0] + ... + Rest::extents[0]));
    return shape_of<kJoined>(std::make_index_sequence<kJoined.rank>());
  } else {
    return misfit<Whole, Because::its_branches_give_shapes_that_differ, Given, First, Rest...>();
  }
}

/// The sum of the branches.
template <class... Branches>
struct Merge {
  static Layer layer() { return merge({Branches::layer()...}); }
  template <class Given>
  static constexpr auto through_parts(Given /*given*/) {
    return from_branches<Merge, false, Given, OutputOf<Branches, Given>...>();
  }
};

/// The input plus what these layers, in turn, make of it.
template <class... Layers>
struct Residual {
  static Layer layer() { return residual(Sequence<Layers...>::layer()); }
  template <class Given>
  static constexpr auto through_parts(Given /*given*/) {
    return from_branches<Residual, false, Given, Given, OutputOf<Sequence<Layers...>, Given>>();
  }
};

/// The branches, joined along the first axis after the batch.
template <class... Branches>
struct Concatenate {
  static Layer layer() { return concatenate({Branches::layer()...}); }
  template <class Given>
  static constexpr auto through_parts(Given /*given*/) {
    return from_branches<Concatenate, true, Given, OutputOf<Branches, Given>...>();
  }
};

/// A layer whose parameters training leaves alone.
template <class Inner>
struct Frozen {
  static Layer layer() { return frozen(Inner::layer()); }
  static constexpr auto through_parts(auto given) { return output_of<Inner>(given); }
};

/// Does nothing, and fits only this shape.
template <std::int64_t... Sizes>
struct Expect {
  static Layer layer() { return identity(); }
  static constexpr Extents output(Extents x) {
    return x.only_if(x.values == Shape<Sizes...>::extents.values, Because::it_needs_another_shape);
  }
};

}  // namespace graft::nn::typed
