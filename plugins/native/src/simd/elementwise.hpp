// The floating-point instructions of a Map program, and the activations, as block loops.
#pragma once

#include <cmath>
#include <functional>

#include "simd/elementary.hpp"

HWY_BEFORE_NAMESPACE();
namespace graft::native::HWY_NAMESPACE {

/// Defines the operation `Name`: a formula of `arity` vectors, which are called a, b and c.
#define GRAFT_OPERATION(Name, arity, ...)                                        \
  struct Name {                                                                  \
    static constexpr int kArity = arity;                                         \
    template <class V, class T = TFromD<DFromV<V>>>                              \
    static HWY_INLINE V apply(V a, [[maybe_unused]] V b, [[maybe_unused]] V c) { \
      return __VA_ARGS__;                                                        \
    }                                                                            \
    template <class V>                                                           \
    static HWY_INLINE V apply(V a, V b) {                                        \
      return apply(a, b, b);                                                     \
    }                                                                            \
  }

namespace operation {
GRAFT_OPERATION(Negate, 1, Neg(a));
GRAFT_OPERATION(Magnitude, 1, Abs(a));
GRAFT_OPERATION(Sum, 2, Add(a, b));
GRAFT_OPERATION(Difference, 2, Sub(a, b));
GRAFT_OPERATION(Product, 2, Mul(a, b));
GRAFT_OPERATION(Quotient, 2, Div(a, b));
GRAFT_OPERATION(MultiplyAdd, 3, MulAdd(a, b, c));
GRAFT_OPERATION(Minimum, 2, minimum(a, b));
GRAFT_OPERATION(Maximum, 2, maximum(a, b));
// Highway's scalar Floor drops the sign of zero.
GRAFT_OPERATION(RoundDown, 1, CopySign(Floor(a), a));
GRAFT_OPERATION(SquareRoot, 1, Sqrt(a));
GRAFT_OPERATION(Exp, 1, Elementary<T>::exp(a));
GRAFT_OPERATION(Log, 1, Elementary<T>::log(a));
GRAFT_OPERATION(Tanh, 1, Elementary<T>::tanh(a));
GRAFT_OPERATION(Sigmoid, 1, Elementary<T>::sigmoid(a));
GRAFT_OPERATION(Relu, 1, at_least(splat<T>(0), a));
GRAFT_OPERATION(SigmoidGradient, 2, Mul(b, Mul(a, Sub(splat<T>(1), a))));
GRAFT_OPERATION(TanhGradient, 2, Mul(b, NegMulAdd(a, a, splat<T>(1))));
GRAFT_OPERATION(ReluGradient, 2, IfThenZeroElse(Le(a, splat<T>(0)), b));
}  // namespace operation

#undef GRAFT_OPERATION

/// The operation on `count` elements from position `i` on.
template <class Operation, class T>
HWY_INLINE Vector<T> evaluate(const std::array<const T*, 3>& arguments, Index i, Index count) {
  const Vector<T> a = load_first(arguments[0] + i, count);
  const Vector<T> b = Operation::kArity > 1 ? load_first(arguments[1] + i, count) : a;
  const Vector<T> c = Operation::kArity > 2 ? load_first(arguments[2] + i, count) : a;
  return Operation::apply(a, b, c);
}

template <class Operation, class T>
void block_loop(void* result, const void* a, const void* b, const void* c, Index count) {
  constexpr Index kStep = kLanes<T>;
  // Independent chains that hide the latency of a long formula, and the loop's own cost.
  constexpr Index kUnroll = 4;
  T* const target = static_cast<T*>(result);
  const std::array arguments{static_cast<const T*>(a), static_cast<const T*>(b),
                             static_cast<const T*>(c)};
  if (count < kStep) return store_first(evaluate<Operation>(arguments, 0, count), target, count);

  // The last vector may overlap the one before, so it is read before anything is written in place.
  const Index last = count - kStep;
  const Vector<T> tail = evaluate<Operation>(arguments, last, kStep);
  Index i = 0;
  for (; i + (kUnroll - 1) * kStep < last; i += kUnroll * kStep) {
    Vector<T> results[kUnroll];
    GRAFT_UNROLL
    for (Index j = 0; j < kUnroll; ++j) {
      results[j] = evaluate<Operation>(arguments, i + j * kStep, kStep);
    }
    GRAFT_UNROLL
    for (Index j = 0; j < kUnroll; ++j) {
      store(results[j], target + i + j * kStep);
    }
  }
  for (; i < last; i += kStep) {
    store(evaluate<Operation>(arguments, i, kStep), target + i);
  }
  store(tail, target + last);
}

// Bools are bytes, so these two mix widths. The compiler vectorises that better than masks would.
template <class Comparison, class T>
void compare_loop(void* result, const void* a, const void* b, const void* /*c*/, Index count) {
  for (Index i = 0; i < count; ++i) {
    static_cast<bool*>(result)[i] =
        Comparison()(static_cast<const T*>(a)[i], static_cast<const T*>(b)[i]);
  }
}

template <class T>
void where_loop(void* result, const void* a, const void* b, const void* c, Index count) {
  for (Index i = 0; i < count; ++i) {
    const T if_true = static_cast<const T*>(b)[i];
    const T if_false = static_cast<const T*>(c)[i];
    static_cast<T*>(result)[i] = static_cast<const std::uint8_t*>(a)[i] != 0 ? if_true : if_false;
  }
}

/// Calls a function of the C library for each element.
template <class T, auto kFunction>
void library_loop(void* result, const void* a, const void* b, const void* /*c*/, Index count) {
  for (Index i = 0; i < count; ++i) {
    const T first = static_cast<const T*>(a)[i];
    if constexpr (std::is_invocable_v<decltype(kFunction), T>) {
      static_cast<T*>(result)[i] = kFunction(first);
    } else {
      static_cast<T*>(result)[i] = kFunction(first, static_cast<const T*>(b)[i]);
    }
  }
}

template <class T>
BlockLoop float_instruction(Opcode opcode) {
  // clang-format off
  switch (opcode) {
    case Opcode::where: return where_loop<T>;
    case Opcode::negate: return block_loop<operation::Negate, T>;
    case Opcode::abs: return block_loop<operation::Magnitude, T>;
    case Opcode::add: return block_loop<operation::Sum, T>;
    case Opcode::subtract: return block_loop<operation::Difference, T>;
    case Opcode::multiply: return block_loop<operation::Product, T>;
    case Opcode::divide: return block_loop<operation::Quotient, T>;
    case Opcode::minimum: return block_loop<operation::Minimum, T>;
    case Opcode::maximum: return block_loop<operation::Maximum, T>;
    case Opcode::floor: return block_loop<operation::RoundDown, T>;
    case Opcode::sqrt: return block_loop<operation::SquareRoot, T>;
    case Opcode::exp: return block_loop<operation::Exp, T>;
    case Opcode::log: return block_loop<operation::Log, T>;
    case Opcode::tanh: return block_loop<operation::Tanh, T>;
    case Opcode::sigmoid: return block_loop<operation::Sigmoid, T>;
    case Opcode::sin: return library_loop<T, static_cast<T (*)(T)>(std::sin)>;
    case Opcode::cos: return library_loop<T, static_cast<T (*)(T)>(std::cos)>;
    case Opcode::log1p: return library_loop<T, static_cast<T (*)(T)>(std::log1p)>;
    case Opcode::expm1: return library_loop<T, static_cast<T (*)(T)>(std::expm1)>;
    case Opcode::erf: return library_loop<T, static_cast<T (*)(T)>(std::erf)>;
    case Opcode::round: return library_loop<T, static_cast<T (*)(T)>(std::rint)>;
    case Opcode::atan2: return library_loop<T, static_cast<T (*)(T, T)>(std::atan2)>;
    case Opcode::pow: return library_loop<T, static_cast<T (*)(T, T)>(std::pow)>;
    case Opcode::fmod: return library_loop<T, static_cast<T (*)(T, T)>(std::fmod)>;
    case Opcode::equal: return compare_loop<std::equal_to<>, T>;
    case Opcode::not_equal: return compare_loop<std::not_equal_to<>, T>;
    case Opcode::less: return compare_loop<std::less<>, T>;
    case Opcode::less_equal: return compare_loop<std::less_equal<>, T>;
    default: return nullptr;
  }
  // clang-format on
}

}  // namespace graft::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
