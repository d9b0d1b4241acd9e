#pragma once

#include <graft/scalar/functions.hpp>

namespace graft::scalar {

/// Forward mode: a value and its derivative along one direction. `T` may be differentiable itself.
/// Duals with different tags do not mix, which keeps the directions of nested derivatives apart.
template <Scalar T, class Tag = void>
class Dual {
 public:
  using DifferentiableValue = T;

  constexpr Dual() = default;
  /// A constant.
  template <Scalar U>
    requires std::is_convertible_v<U, T>
  constexpr Dual(const U& value) : value_(value) {}
  constexpr Dual(const T& value, const T& tangent) : value_(value), tangent_(tangent) {}

  constexpr const T& value() const { return value_; }
  constexpr const T& tangent() const { return tangent_; }
  constexpr bool vanishes() const { return detail::vanishes(value_) && detail::vanishes(tangent_); }

  /// The number with the value `y`, which the rule of graft/scalar/rules.hpp relates to `x`.
  [[gnu::always_inline]] static Dual chain(auto rule, const Dual& x, const T& y) {
    if (detail::vanishes(x.tangent_)) return y;
    return {y, T(rule(rules::Unary<T>{x.value_, y, x.tangent_}))};
  }

  [[gnu::always_inline]] static Dual chain(auto both, const Dual& a, const Dual& b, const T& y) {
    const rules::Binary<T> along_a{a.value_, b.value_, y, a.tangent_};
    const rules::Binary<T> along_b{a.value_, b.value_, y, b.tangent_};
    const bool a_moves = !detail::vanishes(a.tangent_);
    const T first = a_moves ? T(both.first(along_a)) : T();
    if (detail::vanishes(b.tangent_)) return {y, first};
    const T second = both.second(along_b);
    return {y, a_moves ? first + second : second};
  }

 private:
  T value_{};
  T tangent_{};
};

}  // namespace graft::scalar
