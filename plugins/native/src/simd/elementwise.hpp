// The floating-point instructions of a Map program, and the activations, as block loops.
#pragma once

#include "simd/functions.hpp"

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
GRAFT_OPERATION(Square, 1, Mul(a, a));
GRAFT_OPERATION(Sum, 2, Add(a, b));
GRAFT_OPERATION(Difference, 2, Sub(a, b));
GRAFT_OPERATION(Product, 2, Mul(a, b));
GRAFT_OPERATION(Quotient, 2, Div(a, b));
GRAFT_OPERATION(MultiplyAdd, 3, MulAdd(a, b, c));
GRAFT_OPERATION(Minimum, 2, minimum(a, b));
GRAFT_OPERATION(Maximum, 2, maximum(a, b));
// Highway's scalar Floor drops the sign of zero.
GRAFT_OPERATION(RoundDown, 1, CopySign(Floor(a), a));
GRAFT_OPERATION(Nearest, 1, Functions<T>::round(a));
GRAFT_OPERATION(SquareRoot, 1, Sqrt(a));
GRAFT_OPERATION(Exp, 1, Elementary<T>::exp(a));
GRAFT_OPERATION(Log, 1, Elementary<T>::log(a));
GRAFT_OPERATION(Tanh, 1, Elementary<T>::tanh(a));
GRAFT_OPERATION(Sigmoid, 1, Elementary<T>::sigmoid(a));
GRAFT_OPERATION(ErrorFunction, 1, Functions<T>::erf(a));
GRAFT_OPERATION(Relu, 1, at_least(splat<T>(0), a));
GRAFT_OPERATION(SigmoidGradient, 2, Mul(b, Mul(a, Sub(splat<T>(1), a))));
GRAFT_OPERATION(TanhGradient, 2, Mul(b, NegMulAdd(a, a, splat<T>(1))));
GRAFT_OPERATION(ReluGradient, 2, IfThenZeroElse(Le(a, splat<T>(0)), b));
}  // namespace operation

#undef GRAFT_OPERATION

template <bool kIsSingle, class T>
HWY_INLINE Vector<T> load_argument(const T* argument, Index i, Index count) {
  if constexpr (kIsSingle) return splat(*argument);
  return load_first(argument + i, count);
}

/// The operation on `count` elements from position `i` on.
template <class Operation, unsigned kSingles, class T>
HWY_INLINE Vector<T> evaluate(const std::array<const T*, 3>& arguments, Index i, Index count) {
  constexpr int kArity = Operation::kArity;
  const auto a = load_argument<(kSingles & 1) != 0>(arguments[0], i, count);
  const auto b = kArity > 1 ? load_argument<(kSingles & 2) != 0>(arguments[1], i, count) : a;
  const auto c = kArity > 2 ? load_argument<(kSingles & 4) != 0>(arguments[2], i, count) : a;
  return Operation::apply(a, b, c);
}

/// Each argument whose bit is set in `kSingles` is one element, which stands for all.
template <class Operation, class T, unsigned kSingles = 0>
void block_loop(void* result, const void* a, const void* b, const void* c, Index count) {
  constexpr Index kStep = kLanes<T>;
  // Independent chains that hide the latency of a long formula, and the loop's own cost.
  constexpr Index kUnroll = 4;
  T* const target = static_cast<T*>(result);
  const std::array arguments{static_cast<const T*>(a), static_cast<const T*>(b),
                             static_cast<const T*>(c)};
  if (count < kStep) {
    return store_first(evaluate<Operation, kSingles>(arguments, 0, count), target, count);
  }

  // The last vector may overlap the one before, so it is read before anything is written in place.
  const Index last = count - kStep;
  const Vector<T> tail = evaluate<Operation, kSingles>(arguments, last, kStep);
  Index i = 0;
  for (; i + (kUnroll - 1) * kStep < last; i += kUnroll * kStep) {
    Vector<T> results[kUnroll];
    GRAFT_UNROLL
    for (Index j = 0; j < kUnroll; ++j) {
      results[j] = evaluate<Operation, kSingles>(arguments, i + j * kStep, kStep);
    }
    GRAFT_UNROLL
    for (Index j = 0; j < kUnroll; ++j) {
      store(results[j], target + i + j * kStep);
    }
  }
  for (; i < last; i += kStep) {
    store(evaluate<Operation, kSingles>(arguments, i, kStep), target + i);
  }
  store(tail, target + last);
}

}  // namespace graft::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
