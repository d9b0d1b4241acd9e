#pragma once

#include <graft/scalar/active.hpp>
#include <graft/scalar/leaves.hpp>

namespace graft::scalar {

/// A number within one step of a recorded loop. It carries its slope in each of the step's `kWidth`
/// inputs, and leaves to the tape whatever it owes to active values that the body captures.
///
/// Once the body is inlined, the compiler knows which slopes are in use and that nothing is
/// captured, so only the arithmetic of a hand-written derivative remains.
template <Scalar T, std::size_t kWidth, class Body>
class StepNumber {
 public:
  using DifferentiableValue = T;

  constexpr StepNumber() = default;
  /// A constant, or a captured value.
  template <Scalar U>
    requires std::is_convertible_v<U, Active<T>>
  constexpr StepNumber(const U& value) : captured_(value) {}

  static StepNumber input(const T& value, std::size_t position) {
    StepNumber x = value;
    x.slopes_[position] = 1;
    x.in_use_ = 1U << position;
    return x;
  }

  const T& value() const { return captured_.value(); }
  const std::array<T, kWidth>& slopes() const { return slopes_; }
  /// The value as a function of the captures alone.
  const Active<T>& captured() const { return captured_; }
  bool vanishes() const { return in_use_ == 0 && captured_.vanishes(); }

  [[gnu::always_inline]] static StepNumber chain(auto rule, const StepNumber& x, const T& y) {
    if (!x.varies()) return y;
    return with_slopes(y, x, T(rule(rules::Unary<T>{x.value(), y, T(1)})), {}, {});
  }

  [[gnu::always_inline]] static StepNumber chain(auto both, const StepNumber& a,
                                                 const StepNumber& b, const T& y) {
    const T one = 1;
    const rules::Binary<T> at{a.value(), b.value(), y, one};
    return with_slopes(y, a, a.varies() ? T(both.first(at)) : T(), b,
                       b.varies() ? T(both.second(at)) : T());
  }

 private:
  bool varies() const { return in_use_ != 0 || !captured_.is_constant(); }
  bool uses(std::size_t position) const { return ((in_use_ >> position) & 1U) != 0; }

  [[gnu::always_inline]] static StepNumber with_slopes(const T& y, const StepNumber& a,
                                                       const T& a_slope, const StepNumber& b,
                                                       const T& b_slope) {
    StepNumber result = Active<T>::with_slopes(y, a.captured_, a_slope, b.captured_, b_slope);
    result.in_use_ = a.in_use_ | b.in_use_;
    detail::unrolled<kWidth>([&](std::size_t i) {
      T sum = detail::empty_sum<T>();
      if (a.uses(i)) sum += a.slopes_[i] * a_slope;
      if (b.uses(i)) sum += b.slopes_[i] * b_slope;
      result.slopes_[i] = sum;
    });
    return result;
  }

  Active<T> captured_;
  std::array<T, kWidth> slopes_{};
  unsigned in_use_ = 0;
};

}  // namespace graft::scalar
