#include "elementwise/plain_loops.hpp"

#include <cmath>
#include <limits>
#include <utility>

namespace graft::native {
namespace {

template <class To, class From>
To converted(From value) {
  if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (!std::is_arithmetic_v<From>) {
    return converted<To>(static_cast<float>(value));
  } else if constexpr (!std::is_arithmetic_v<To>) {
    return To(static_cast<float>(value));
  } else if constexpr (std::is_floating_point_v<From> && is_integer(dtype_of<To>)) {
    using Limits = std::numeric_limits<To>;
    if (value <= static_cast<From>(Limits::min())) return Limits::min();
    if (value >= static_cast<From>(Limits::max())) return Limits::max();
    return std::isnan(value) ? To{0} : static_cast<To>(value);
  } else {
    return static_cast<To>(value);
  }
}

template <class To, class From>
void cast(void* result, const void* a, const void* /*b*/, const void* /*c*/, Index count) {
  for (Index i = 0; i < count; ++i) {
    static_cast<To*>(result)[i] = converted<To>(static_cast<const From*>(a)[i]);
  }
}

/// The unsigned type in which arithmetic on `T` wraps, with no promotion to int.
template <class T>
using Wrapping = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;

template <class T>
T quotient(T a, T b) {
  // The lowest number over -1 would trap.
  if (std::is_signed_v<T> && b == static_cast<T>(-1)) return -static_cast<Wrapping<T>>(a);
  return b == 0 ? 0 : a / b;
}

template <Opcode kOpcode, class T>
auto apply(T a, T b) {
  const auto x = static_cast<Wrapping<T>>(a);
  const auto y = static_cast<Wrapping<T>>(b);
  const unsigned shift = y % (8 * sizeof(T));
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

template <Opcode kOpcode, class T>
void loop(void* result, const void* a, const void* b, const void* /*c*/, Index count) {
  constexpr OpcodeInfo kInfo = opcode_info(kOpcode);
  using Result = std::conditional_t<kInfo.compares, std::uint8_t, T>;
  const T* const first = static_cast<const T*>(a);
  const T* const second = kInfo.arity == 2 ? static_cast<const T*>(b) : first;
  for (Index i = 0; i < count; ++i) {
    static_cast<Result*>(result)[i] = static_cast<Result>(apply<kOpcode>(first[i], second[i]));
  }
}

template <class T>
void where(void* result, const void* a, const void* b, const void* c, Index count) {
  for (Index i = 0; i < count; ++i) {
    const T* const chosen = static_cast<const T*>(static_cast<const bool*>(a)[i] ? b : c);
    static_cast<T*>(result)[i] = chosen[i];
  }
}

template <class T, Opcode kOpcode>
constexpr BlockLoop loop_if_any() {
  constexpr OpcodeInfo kInfo = opcode_info(kOpcode);
  if constexpr (kOpcode == Opcode::where) {
    return where<T>;
  } else if constexpr (kInfo.arity > 0 && kOpcode != Opcode::cast && kInfo.takes(dtype_of<T>)) {
    return loop<kOpcode, T>;
  } else {
    return nullptr;
  }
}

template <class T, std::size_t... I>
BlockLoop loop_of(Opcode opcode, std::index_sequence<I...> /*positions*/) {
  constexpr std::array kLoops{loop_if_any<T, kOpcodes[I].opcode>()...};
  return kLoops[&opcode_info(opcode) - std::begin(kOpcodes)];
}

}  // namespace

BlockLoop cast_loop(DType from, DType to) {
  return visit_dtype(from, [&]<class From>(std::type_identity<From>) {
    return visit_dtype(
        to, []<class To>(std::type_identity<To>) -> BlockLoop { return cast<To, From>; });
  });
}

BlockLoop integer_loop(Opcode opcode, DType dtype) {
  // A bool is a byte that holds 0 or 1, and only negation would leave that range.
  if (dtype == DType::boolean && opcode == Opcode::bit_not) {
    return [](void* result, const void* a, const void* /*b*/, const void* /*c*/, Index count) {
      for (Index i = 0; i < count; ++i) {
        static_cast<bool*>(result)[i] = !static_cast<const bool*>(a)[i];
      }
    };
  }
  return visit_dtype(dtype == DType::boolean ? DType::u8 : dtype,
                     [&]<class T>(std::type_identity<T>) -> BlockLoop {
                       if constexpr (is_integer(dtype_of<T>)) {
                         return loop_of<T>(opcode, std::make_index_sequence<std::size(kOpcodes)>());
                       }
                       return nullptr;
                     });
}

}  // namespace graft::native
