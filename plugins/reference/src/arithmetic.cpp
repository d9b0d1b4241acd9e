#include "arithmetic.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace graft::reference {
namespace {

template <class T>
Number widened(T element) {
  if constexpr (std::is_integral_v<T>) {
    return {.integer = static_cast<std::int64_t>(element)};
  } else if constexpr (std::is_floating_point_v<T>) {
    return {.real = element};
  } else {
    return {.real = static_cast<float>(element)};
  }
}

/// A number from either field as an element. Halves go by way of float32.
template <class T, class Source>
T converted(Source value) {
  if constexpr (std::is_arithmetic_v<T>) {
    return static_cast<T>(value);
  } else {
    return T(static_cast<float>(value));
  }
}

template <class T>
T element_of(Number value) {
  return std::is_integral_v<T> ? converted<T>(value.integer) : converted<T>(value.real);
}

template <class T>
T from_real(double value) {
  if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
    using Limits = std::numeric_limits<T>;
    if (std::isnan(value)) return 0;
    if (value <= static_cast<double>(Limits::min())) return Limits::min();
    if (value >= static_cast<double>(Limits::max())) return Limits::max();
  }
  return converted<T>(value);
}

Number truth(bool value) { return {.integer = value ? 1 : 0}; }

/// The wider type makes even a float64 result all but correctly rounded.
long double elementary(Opcode opcode, long double a, long double b) {
  // clang-format off
  switch (opcode) {
    case Opcode::exp: return std::exp(a);
    case Opcode::log: return std::log(a);
    case Opcode::tanh: return std::tanh(a);
    case Opcode::sigmoid: return 1 / (1 + std::exp(-a));
    case Opcode::sin: return std::sin(a);
    case Opcode::cos: return std::cos(a);
    case Opcode::log1p: return std::log1p(a);
    case Opcode::expm1: return std::expm1(a);
    case Opcode::erf: return std::erf(a);
    case Opcode::atan2: return std::atan2(a, b);
    // glibc's long double version is wrong for minus infinity to the power of -2^63.
    case Opcode::pow:
      return std::isinf(a) ? std::pow(static_cast<double>(a), static_cast<double>(b)) : std::pow(a, b);
    default: throw Error("this opcode does not take floats");
  }
  // clang-format on
}

Number apply_to_reals(Opcode opcode, double a, double b) {
  // clang-format off
  switch (opcode) {
    case Opcode::negate: return {-a};
    case Opcode::abs: return {std::abs(a)};
    case Opcode::add: return {a + b};
    case Opcode::subtract: return {a - b};
    case Opcode::multiply: return {a * b};
    case Opcode::divide: return {a / b};
    case Opcode::minimum: return {std::isnan(a) || a < b ? a : b};
    case Opcode::maximum: return {std::isnan(a) || a > b ? a : b};
    case Opcode::floor: return {std::floor(a)};
    case Opcode::sqrt: return {std::sqrt(a)};
    case Opcode::round: return {std::rint(a)};
    case Opcode::fmod: return {std::fmod(a, b)};
    case Opcode::equal: return truth(a == b);
    case Opcode::not_equal: return truth(a != b);
    case Opcode::less: return truth(a < b);
    case Opcode::less_equal: return truth(a <= b);
    default: return {static_cast<double>(elementary(opcode, a, b))};
  }
  // clang-format on
}

/// `Wide` orders and divides. The rest is done on unsigned bits, which wrap.
template <class Wide>
std::uint64_t apply_to_integers(Opcode opcode, DType dtype, Wide a, Wide b) {
  const auto x = static_cast<std::uint64_t>(a);
  const auto y = static_cast<std::uint64_t>(b);
  const std::uint64_t shift = y & (8 * size_of(dtype) - 1);
  // clang-format off
  switch (opcode) {
    case Opcode::negate: return -x;
    case Opcode::abs: return a > 0 || std::is_unsigned_v<Wide> ? x : -x;
    case Opcode::add: return x + y;
    case Opcode::subtract: return x - y;
    case Opcode::multiply: return x * y;
    case Opcode::divide:
      if (std::is_signed_v<Wide> && b == static_cast<Wide>(-1)) return -x;
      return b == 0 ? 0 : a / b;
    case Opcode::minimum: return std::min(a, b);
    case Opcode::maximum: return std::max(a, b);
    case Opcode::equal: return a == b;
    case Opcode::not_equal: return a != b;
    case Opcode::less: return a < b;
    case Opcode::less_equal: return a <= b;
    case Opcode::bit_and: return x & y;
    case Opcode::bit_or: return x | y;
    case Opcode::bit_xor: return x ^ y;
    case Opcode::bit_not: return dtype == DType::boolean ? x ^ 1U : ~x;
    case Opcode::shift_left: return x << shift;
    case Opcode::shift_right: return a >> shift;
    default: throw Error("this opcode does not take integers");
  }
  // clang-format on
}

bool is_signed(DType dtype) { return dtype >= DType::i8 && dtype <= DType::i64; }

}  // namespace

Number load(DType dtype, const void* first, std::int64_t offset) {
  return visit_dtype(dtype, [&]<class T>(std::type_identity<T>) {
    return widened(static_cast<const T*>(first)[offset]);
  });
}

void store(DType dtype, void* first, std::int64_t offset, Number value) {
  visit_dtype(dtype, [&]<class T>(std::type_identity<T>) {
    static_cast<T*>(first)[offset] = element_of<T>(value);
  });
}

Number narrowed(DType dtype, Number value) {
  return visit_dtype(dtype,
                     [&]<class T>(std::type_identity<T>) { return widened(element_of<T>(value)); });
}

Number cast(DType from, DType to, Number value) {
  return visit_dtype(to, [&]<class T>(std::type_identity<T>) {
    if (is_float(from)) return widened(from_real<T>(value.real));
    if (is_signed(from)) return widened(converted<T>(value.integer));
    return widened(converted<T>(static_cast<std::uint64_t>(value.integer)));
  });
}

Number apply(Opcode opcode, DType dtype, Number a, Number b) {
  if (is_float(dtype)) return apply_to_reals(opcode, a.real, b.real);
  const std::uint64_t bits =
      is_signed(dtype) ? apply_to_integers<std::int64_t>(opcode, dtype, a.integer, b.integer)
                       : apply_to_integers<std::uint64_t>(opcode, dtype, a.integer, b.integer);
  return {.integer = static_cast<std::int64_t>(bits)};
}

}  // namespace graft::reference
