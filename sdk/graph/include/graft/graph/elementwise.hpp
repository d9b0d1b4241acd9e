// Operations on each element. Operands broadcast as in NumPy and need one dtype, which a C++ number
// takes on; halves become float32. graft/abi/params/map.h gives the exact meanings.
#pragma once

#include <graft/graph/array.hpp>

namespace graft {

/// An operand that may be a C++ number.
struct ArrayOrNumber {
  ArrayOrNumber(Array value) : array(std::move(value)) {}
  template <class T>
    requires std::is_arithmetic_v<T>
  ArrayOrNumber(T value) : number(value) {}

  Array array;
  std::optional<Number> number;
};

Array cast(const Array& x, DType dtype);
Array where(const Array& condition, const ArrayOrNumber& a, const ArrayOrNumber& b);

Array operator-(const Array& x);
Array operator+(const ArrayOrNumber& a, const ArrayOrNumber& b);
Array operator-(const ArrayOrNumber& a, const ArrayOrNumber& b);
Array operator*(const ArrayOrNumber& a, const ArrayOrNumber& b);
Array operator/(const ArrayOrNumber& a, const ArrayOrNumber& b);
Array minimum(const ArrayOrNumber& a, const ArrayOrNumber& b);
Array maximum(const ArrayOrNumber& a, const ArrayOrNumber& b);

Array clip(const Array& x, const ArrayOrNumber& low, const ArrayOrNumber& high);
/// What is left of a after dividing by b: with a's sign as in C, or with b's as in Python.
Array fmod(const ArrayOrNumber& a, const ArrayOrNumber& b);
Array remainder(const ArrayOrNumber& a, const ArrayOrNumber& b);

Array abs(const Array& x);
Array sign(const Array& x);
Array square(const Array& x);

// On floats.
Array floor(const Array& x);
Array ceil(const Array& x);
Array trunc(const Array& x);
/// Ties go to the even number.
Array round(const Array& x);
Array sqrt(const Array& x);
Array pow(const ArrayOrNumber& base, const ArrayOrNumber& exponent);
Array exp(const Array& x);
Array expm1(const Array& x);
Array log(const Array& x);
Array log1p(const Array& x);
Array log2(const Array& x);
Array log10(const Array& x);
Array erf(const Array& x);
Array sin(const Array& x);
Array cos(const Array& x);
Array tan(const Array& x);
Array asin(const Array& x);
Array acos(const Array& x);
Array atan(const Array& x);
Array atan2(const ArrayOrNumber& y, const ArrayOrNumber& x);
Array sinh(const Array& x);
Array cosh(const Array& x);
Array asinh(const Array& x);
Array acosh(const Array& x);
Array atanh(const Array& x);

Array isnan(const Array& x);
Array isinf(const Array& x);
Array isfinite(const Array& x);

Array operator==(const ArrayOrNumber& a, const ArrayOrNumber& b);
Array operator!=(const ArrayOrNumber& a, const ArrayOrNumber& b);
Array operator<(const ArrayOrNumber& a, const ArrayOrNumber& b);
Array operator<=(const ArrayOrNumber& a, const ArrayOrNumber& b);
Array operator>(const ArrayOrNumber& a, const ArrayOrNumber& b);
Array operator>=(const ArrayOrNumber& a, const ArrayOrNumber& b);

// Logic on bools, and bit by bit on integers.
Array operator~(const Array& x);
Array operator&(const ArrayOrNumber& a, const ArrayOrNumber& b);
Array operator|(const ArrayOrNumber& a, const ArrayOrNumber& b);
Array operator^(const ArrayOrNumber& a, const ArrayOrNumber& b);
Array operator<<(const ArrayOrNumber& a, const ArrayOrNumber& count);
Array operator>>(const ArrayOrNumber& a, const ArrayOrNumber& count);

}  // namespace graft
