// A tree is an Array, a number or enum, or a vector, tuple, pair, std::array or plain struct of
// trees. Compiled and differentiated functions take and return trees.
#pragma once

#include <cstring>
#include <functional>
#include <graft/graph/array.hpp>
#include <tuple>

namespace graft::detail {

/// The arrays of a tree, in order.
using Leaves = std::vector<Array>;
using LeafFunction = std::function<Leaves(const Leaves&)>;

struct AnyMember {
  template <class T>
  operator T() const;
};

/// The most initialisers that the struct takes, which is how many members it has.
template <class Struct, class... Members>
consteval std::size_t member_count() {
  if constexpr (requires { Struct{Members{}..., AnyMember{}}; }) {
    return member_count<Struct, Members..., AnyMember>();
  } else {
    return sizeof...(Members);
  }
}

template <class Struct>
auto members_of(Struct& object) {
  constexpr std::size_t kCount = member_count<std::remove_const_t<Struct>>();
  static_assert(kCount <= 8, "a struct in a tree has at most 8 members; nest some in another");
  // clang-format off
  if constexpr (kCount == 0) { return std::tie(); }
  else if constexpr (kCount == 1) { auto& [a] = object; return std::tie(a); }
  else if constexpr (kCount == 2) { auto& [a, b] = object; return std::tie(a, b); }
  else if constexpr (kCount == 3) { auto& [a, b, c] = object; return std::tie(a, b, c); }
  else if constexpr (kCount == 4) { auto& [a, b, c, d] = object; return std::tie(a, b, c, d); }
  else if constexpr (kCount == 5) { auto& [a, b, c, d, e] = object; return std::tie(a, b, c, d, e); }
  else if constexpr (kCount == 6) { auto& [a, b, c, d, e, f] = object; return std::tie(a, b, c, d, e, f); }
  else if constexpr (kCount == 7) { auto& [a, b, c, d, e, f, g] = object; return std::tie(a, b, c, d, e, f, g); }
  else { auto& [a, b, c, d, e, f, g, h] = object; return std::tie(a, b, c, d, e, f, g, h); }
  // clang-format on
}

/// Calls `on_array` with each array in order, and `on_fact` with a number for everything else that
/// can differ between two trees of one type: each vector's length and each plain value's bits.
template <class Tree, class OnArray, class OnFact>
void walk(Tree& tree, const OnArray& on_array, const OnFact& on_fact) {
  using Type = std::remove_const_t<Tree>;
  const auto walk_all = [&](auto&... parts) { (walk(parts, on_array, on_fact), ...); };
  if constexpr (std::is_base_of_v<Array, Type>) {
    on_array(tree);
  } else if constexpr (std::is_arithmetic_v<Type> || std::is_enum_v<Type>) {
    static_assert(sizeof(Type) <= sizeof(std::int64_t), "a number in a tree has at most 64 bits");
    std::int64_t bits = 0;
    std::memcpy(&bits, &tree, sizeof(tree));
    on_fact(bits);
  } else if constexpr (requires { sizeof(std::tuple_size<Type>); }) {
    std::apply(walk_all, tree);
  } else if constexpr (requires { tree.capacity(); }) {
    on_fact(static_cast<std::int64_t>(tree.size()));
    for (auto& element : tree) {
      walk_all(element);
    }
  } else {
    static_assert(std::is_aggregate_v<Type>,
                  "a tree is an Array, a number, or a vector, tuple or plain struct of them; "
                  "write Array(tensor) for a Tensor");
    if constexpr (std::is_aggregate_v<Type>) std::apply(walk_all, members_of(tree));
  }
}

template <class Tree>
std::vector<Array> leaves_of(const Tree& tree) {
  std::vector<Array> leaves;
  walk(tree, [&](const Array& leaf) { leaves.push_back(leaf); }, [](std::int64_t /*fact*/) {});
  return leaves;
}

/// The tree with other arrays, in the order of `leaves_of`.
template <class Tree>
Tree with_leaves(Tree tree, std::vector<Array> leaves) {
  auto next = leaves.begin();
  walk(tree, [&](Array& leaf) { leaf = std::move(*next++); }, [](std::int64_t /*fact*/) {});
  return tree;
}

template <class Tree>
std::vector<std::int64_t> facts_of(const Tree& tree) {
  std::vector<std::int64_t> facts;
  walk(tree, [](const Array& /*leaf*/) {}, [&](std::int64_t fact) { facts.push_back(fact); });
  return facts;
}

// These throw ShapeError in the name of an operation.
/// Unless two trees have the same facts.
void expect_same_structure(std::string_view name, const std::vector<std::int64_t>& first,
                           const std::vector<std::int64_t>& second);
/// Unless `given`, which is `what`, has the dtypes and shapes of `wanted`, which is `like`.
void expect_alike(std::string_view name, std::string_view what, std::string_view like,
                  std::span<const Array> given, std::span<const Array> wanted);
/// Unless there are arrays, with one extent along their first axis. Returns that.
std::int64_t common_extent(std::string_view name, std::span<const Array> arrays);

/// Marks, for its lifetime, that this thread is tracing a function, to compile or transform it.
class Tracing {
 public:
  Tracing();
  Tracing(const Tracing&) = delete;
  Tracing& operator=(const Tracing&) = delete;
  ~Tracing();

  static bool is_active();
};

}  // namespace graft::detail
