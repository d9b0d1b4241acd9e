// Casts and the instructions on integers, as loops that the compiler vectorises. They have no
// branches, and are always inlined, so that each takes on its caller's instruction set.
#pragma once

#include <cmath>
#include <limits>
#include <utility>

#include "simd/routines.hpp"

namespace graft::native {

/// A float as an integer. NaN gives zero.
template <class To, class From>
[[gnu::always_inline]] inline To saturated(From value) {
  using Limits = std::numeric_limits<To>;
  constexpr auto kLeast = static_cast<From>(Limits::min());
  constexpr auto kMost = static_cast<From>(Limits::max());
  if constexpr (sizeof(To) < sizeof(std::int32_t)) {
    // Both limits are exact, and a NaN that fails the first test is the least unsigned number.
    const From number = std::is_signed_v<To> && std::isnan(value) ? 0 : value;
    const From raised = number > kLeast ? number : kLeast;
    return static_cast<To>(raised < kMost ? raised : kMost);
  } else {
    const From below_most = value < kMost ? value : From{0};
    const To truncated = static_cast<To>(below_most > kLeast ? below_most : kLeast);
    return value >= kMost ? Limits::max() : truncated;
  }
}

template <class To, class From>
[[gnu::always_inline]] inline To converted(From value) {
  if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (!std::is_arithmetic_v<From>) {
    return converted<To>(static_cast<float>(value));
  } else if constexpr (!std::is_arithmetic_v<To>) {
    return To(static_cast<float>(value));
  } else if constexpr (std::is_floating_point_v<From> && is_integer(dtype_of<To>)) {
    return saturated<To>(value);
  } else {
    return static_cast<To>(value);
  }
}

/// Compilers vectorise bytes, but not bools.
template <class T>
using Stored = std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>;

template <class To, class From>
struct CastLoop {
  [[gnu::always_inline]] static void run(void* result, const void* a, const void* /*b*/,
                                         const void* /*c*/, Index count) {
    for (Index i = 0; i < count; ++i) {
      static_cast<Stored<To>*>(result)[i] =
          static_cast<Stored<To>>(converted<To>(static_cast<const Stored<From>*>(a)[i]));
    }
  }
};

template <class T>
struct WhereLoop {
  [[gnu::always_inline]] static void run(void* result, const void* a, const void* b, const void* c,
                                         Index count) {
    for (Index i = 0; i < count; ++i) {
      const T if_true = static_cast<const T*>(b)[i];
      const T if_false = static_cast<const T*>(c)[i];
      static_cast<T*>(result)[i] = static_cast<const std::uint8_t*>(a)[i] != 0 ? if_true : if_false;
    }
  }
};

template <Opcode kOpcode, class T>
struct IntegerLoop {
  [[gnu::always_inline]] static void run(void* result, const void* a, const void* b,
                                         const void* /*c*/, Index count) {
    constexpr OpcodeInfo kInfo = opcode_info(kOpcode);
    using Result = std::conditional_t<kInfo.compares, std::uint8_t, T>;
    const T* const first = static_cast<const T*>(a);
    const T* const second = kInfo.arity == 2 ? static_cast<const T*>(b) : first;
    for (Index i = 0; i < count; ++i) {
      static_cast<Result*>(result)[i] = static_cast<Result>(apply(first[i], second[i]));
    }
  }

 private:
  /// The unsigned type in which arithmetic on `T` wraps, with no promotion to int.
  using Wrapping = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;

  static T quotient(T a, T b) {
    // The lowest number over -1 would trap.
    if (std::is_signed_v<T> && b == static_cast<T>(-1)) return -static_cast<Wrapping>(a);
    return b == 0 ? 0 : a / b;
  }

  [[gnu::always_inline]] static T apply(T a, T b) {
    const auto x = static_cast<Wrapping>(static_cast<std::make_unsigned_t<T>>(a));
    const auto y = static_cast<Wrapping>(static_cast<std::make_unsigned_t<T>>(b));
    const Wrapping shift = y % (8 * sizeof(T));
    // clang-format off
    switch (kOpcode) {
      case Opcode::negate: return static_cast<T>(-x);
      case Opcode::abs: return static_cast<T>(std::cmp_less(a, 0) ? -x : x);
      case Opcode::add: return static_cast<T>(x + y);
      case Opcode::subtract: return static_cast<T>(x - y);
      case Opcode::multiply: return static_cast<T>(x * y);
      case Opcode::divide: return quotient(a, b);
      case Opcode::minimum: return a < b ? a : b;
      case Opcode::maximum: return a < b ? b : a;
      case Opcode::equal: return static_cast<T>(a == b);
      case Opcode::not_equal: return static_cast<T>(a != b);
      case Opcode::less: return static_cast<T>(a < b);
      case Opcode::less_equal: return static_cast<T>(a <= b);
      case Opcode::bit_and: return static_cast<T>(x & y);
      case Opcode::bit_or: return static_cast<T>(x | y);
      case Opcode::bit_xor: return static_cast<T>(x ^ y);
      case Opcode::bit_not: return static_cast<T>(~x);
      case Opcode::shift_left: return static_cast<T>(x << shift);
      case Opcode::shift_right: return static_cast<T>(a >> shift);
      default: return a;
    }
    // clang-format on
  }
};

/// Whether an instruction gives the same bits on signed and unsigned integers.
constexpr bool ignores_sign(Opcode opcode) {
  return opcode != Opcode::abs && opcode != Opcode::divide && opcode != Opcode::minimum &&
         opcode != Opcode::maximum && opcode != Opcode::less && opcode != Opcode::less_equal &&
         opcode != Opcode::shift_right;
}

/// `Compiled<Loop>::run` is `Loop::run` for some instruction set.
template <template <class> class Compiled, class T, Opcode kOpcode>
constexpr BlockLoop integer_loop_if_any() {
  constexpr OpcodeInfo kInfo = opcode_info(kOpcode);
  using Element = std::conditional_t<ignores_sign(kOpcode), std::make_unsigned_t<T>, T>;
  if constexpr (kOpcode == Opcode::where) {
    return Compiled<WhereLoop<Element>>::run;
  } else if constexpr (kInfo.arity > 0 && kOpcode != Opcode::cast && kInfo.takes(dtype_of<T>)) {
    return Compiled<IntegerLoop<kOpcode, Element>>::run;
  } else {
    return nullptr;
  }
}

template <template <class> class Compiled, class T>
BlockLoop integer_loop_of(Opcode opcode) {
  static constexpr auto kLoops = []<std::size_t... I>(std::index_sequence<I...>) {
    return std::array{integer_loop_if_any<Compiled, T, kOpcodes[I].opcode>()...};
  }(std::make_index_sequence<std::size(kOpcodes)>());
  return kLoops[&opcode_info(opcode) - std::begin(kOpcodes)];
}

}  // namespace graft::native
