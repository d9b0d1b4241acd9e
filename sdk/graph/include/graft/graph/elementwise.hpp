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

Array abs(const Array& x);
Array floor(const Array& x);
Array square(const Array& x);
Array sqrt(const Array& x);
Array exp(const Array& x);
Array log(const Array& x);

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
