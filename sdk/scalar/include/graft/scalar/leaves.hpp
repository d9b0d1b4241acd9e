// A loop's state, elements and outputs may be std::arrays, pairs and tuples, nested to any depth.
// Anything else in them is a leaf.
#pragma once

#include <array>
#include <graft/scalar/number.hpp>
#include <tuple>
#include <utility>

namespace graft::scalar::detail {

template <class T>
inline constexpr bool kIsArray = false;
template <class T, std::size_t kSize>
inline constexpr bool kIsArray<std::array<T, kSize>> = true;

template <class T>
inline constexpr bool kIsPair = false;
template <class A, class B>
inline constexpr bool kIsPair<std::pair<A, B>> = true;

template <class T>
inline constexpr bool kIsTuple = false;
template <class... Parts>
inline constexpr bool kIsTuple<std::tuple<Parts...>> = true;

/// The same structure, with `f` of each leaf, in order.
template <class Tree, class Function>
[[gnu::always_inline]] inline auto map_leaves(const Tree& tree, const Function& f) {
  if constexpr (kIsArray<Tree> || kIsPair<Tree> || kIsTuple<Tree>) {
    // Braces fix the order of the calls.
    const auto rebuild = [&](const auto&... parts) {
      if constexpr (kIsArray<Tree>) {
        return std::array<decltype(map_leaves(tree[0], f)), sizeof...(parts)>{
            map_leaves(parts, f)...};
      } else if constexpr (kIsPair<Tree>) {
        return std::pair<decltype(map_leaves(parts, f))...>{map_leaves(parts, f)...};
      } else {
        return std::tuple<decltype(map_leaves(parts, f))...>{map_leaves(parts, f)...};
      }
    };
    return std::apply(rebuild, tree);
  } else {
    return f(tree);
  }
}

/// The type of `a + b`, where anything that is no number counts as the narrowest of them.
template <class... Leaves>
using Widest = std::common_type_t<bool, std::conditional_t<Scalar<Leaves>, Leaves, bool>...>;

/// Facts about the leaves of a structure.
template <class Leaf>
struct Leaves {
  static constexpr std::size_t kCount = 1;
  template <class Kind>
  static constexpr std::size_t kCountOf = std::is_same_v<Leaf, Kind> ? 1 : 0;
  using Number = Widest<Leaf>;
};

template <class... Parts>
struct Leaves<std::tuple<Parts...>> {
  static constexpr std::size_t kCount = (0 + ... + Leaves<std::remove_cvref_t<Parts>>::kCount);
  template <class Kind>
  static constexpr std::size_t kCountOf =
      (0 + ... + Leaves<std::remove_cvref_t<Parts>>::template kCountOf<Kind>);
  using Number = Widest<typename Leaves<std::remove_cvref_t<Parts>>::Number...>;
};

template <class A, class B>
struct Leaves<std::pair<A, B>> : Leaves<std::tuple<A, B>> {};

template <class Part, std::size_t kSize>
struct Leaves<std::array<Part, kSize>> {
  static constexpr std::size_t kCount = kSize * Leaves<Part>::kCount;
  template <class Kind>
  static constexpr std::size_t kCountOf = kSize * Leaves<Part>::template kCountOf<Kind>;
  using Number = Leaves<Part>::Number;
};

/// The widest type among the numbers in these structures.
template <class... Trees>
using NumberIn = Leaves<std::tuple<Trees...>>::Number;

/// The structure with each of its numbers as a `Number`.
template <class Number, class Tree>
auto promote(const Tree& tree) {
  return map_leaves(tree, []<class Leaf>(const Leaf& leaf) {
    return std::conditional_t<Scalar<Leaf>, Number, Leaf>(leaf);
  });
}

/// Calls `f(0)`, `f(1)` and so on with no loop, so that small arrays become registers.
template <std::size_t kCount>
[[gnu::always_inline]] inline void unrolled(const auto& f) {
  [&]<std::size_t... kEach>(std::index_sequence<kEach...>) {
    (f(kEach), ...);
  }(std::make_index_sequence<kCount>());
}

}  // namespace graft::scalar::detail
