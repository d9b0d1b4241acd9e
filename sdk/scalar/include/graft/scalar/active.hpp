#pragma once

#include <graft/scalar/functions.hpp>
#include <graft/scalar/tape.hpp>

namespace graft::scalar {

/// Reverse mode: a value whose history is on a tape. `T` may be differentiable itself. One that
/// depends on the inputs of a `grad` serves only within that call and on its thread; arithmetic on
/// it anywhere else throws std::logic_error. Constants serve everywhere.
template <Scalar T = double>
class Active {
 public:
  using DifferentiableValue = T;

  constexpr Active() = default;
  /// A constant.
  template <Scalar U>
    requires std::is_convertible_v<U, T>
  constexpr Active(const U& value) : value_(value) {}

  constexpr const T& value() const { return value_; }
  constexpr bool is_constant() const { return id_ == 0; }
  constexpr bool vanishes() const { return is_constant() && detail::vanishes(value_); }

  // The rest is for the library's own use.

  static constexpr Active with_id(const T& value, detail::Id id) {
    Active x = value;
    x.id_ = id;
    return x;
  }
  constexpr detail::Id id() const { return id_; }

  /// The number with the value `y`, which the rule of graft/scalar/rules.hpp relates to `x`.
  [[gnu::always_inline]] static Active chain(auto rule, const Active& x, const T& y) {
    if (x.is_constant()) return y;
    return with_slopes(y, x, T(rule(rules::Unary<T>{x.value_, y, T(1)})), {}, {});
  }

  [[gnu::always_inline]] static Active chain(auto both, const Active& a, const Active& b,
                                             const T& y) {
    const T one = 1;
    const rules::Binary<T> at{a.value_, b.value_, y, one};
    return with_slopes(y, a, a.is_constant() ? T() : T(both.first(at)), b,
                       b.is_constant() ? T() : T(both.second(at)));
  }

  [[gnu::always_inline]] static Active with_slopes(const T& y, const Active& a, const T& a_slope,
                                                   const Active& b, const T& b_slope) {
    if (a.is_constant() && b.is_constant()) return y;
    return with_id(y, detail::Recording<T>::record(a.id_, a_slope, b.id_, b_slope));
  }

 private:
  T value_{};
  detail::Id id_ = 0;
};

}  // namespace graft::scalar
