// The loop for each instruction of a Map program. Compiled once for each instruction set.
#include "simd/instructions.hpp"

#include <cmath>
#include <functional>

#include "elementwise/integer_loops.hpp"
#include "simd/casts.hpp"
#include "simd/elementwise.hpp"

HWY_BEFORE_NAMESPACE();
namespace graft::native::HWY_NAMESPACE {
namespace {

/// A plain loop, vectorised by the compiler for this instruction set.
template <class Loop>
struct Widened {
  static void run(void* result, const void* a, const void* b, const void* c, Index count) {
    Loop::run(result, a, b, c, count);
  }
};

// Bools are bytes, so this mixes widths. The compiler vectorises that better than masks would.
template <class Comparison, class T>
void compare_loop(void* result, const void* a, const void* b, const void* /*c*/, Index count) {
  for (Index i = 0; i < count; ++i) {
    static_cast<bool*>(result)[i] =
        Comparison()(static_cast<const T*>(a)[i], static_cast<const T*>(b)[i]);
  }
}

/// What the C library says of one element.
template <class T>
T from_library(Opcode opcode, T a, T b) {
  // clang-format off
  switch (opcode) {
    case Opcode::sin: return std::sin(a);
    case Opcode::cos: return std::cos(a);
    case Opcode::log1p: return std::log1p(a);
    case Opcode::expm1: return std::expm1(a);
    case Opcode::atan2: return std::atan2(a, b);
    case Opcode::pow: return std::pow(a, b);
    default: return std::fmod(a, b);
  }
  // clang-format on
}

/// Asks the library for those of the first `count` lanes that are NaN.
template <class T>
[[gnu::cold]] HWY_NOINLINE Vector<T> completed(Opcode opcode, Vector<T> values, const T* a,
                                               const T* b, Index count) {
  T lanes[kLanes<T>];
  store(values, lanes);
  for (Index i = 0; i < count; ++i) {
    if (std::isnan(lanes[i])) lanes[i] = from_library(opcode, a[i], b[i]);
  }
  return load(lanes);
}

template <class T, Opcode kOpcode, auto kAttempt>
void function_loop(void* result, const void* a, const void* b, const void* /*c*/, Index count) {
  T* const target = static_cast<T*>(result);
  const T* const first = static_cast<const T*>(a);
  const T* const second = opcode_info(kOpcode).arity == 2 ? static_cast<const T*>(b) : first;
  if constexpr (HWY_NATIVE_FMA == 0) {
    for (Index i = 0; i < count; ++i) {
      target[i] = from_library(kOpcode, first[i], second[i]);
    }
  } else {
    // These formulas are long enough that unrolling would add only to the time to compile.
    for (Index i = 0; i < count; i += kLanes<T>) {
      const Index left = count - i;
      auto [values, covered] = kAttempt(load_first(first + i, left), load_first(second + i, left));
      if (HWY_UNLIKELY(!AllTrue(kFull<T>, covered))) {
        values = completed(kOpcode, IfThenElse(covered, values, NaN(kFull<T>)), first + i,
                           second + i, std::min(left, kLanes<T>));
      }
      store_first(values, target + i, left);
    }
  }
}

template <class T>
BlockLoop float_instruction(Opcode opcode) {
  using F = Functions<T>;
  // clang-format off
  switch (opcode) {
    case Opcode::where: return Widened<WhereLoop<T>>::run;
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
    case Opcode::equal: return compare_loop<std::equal_to<>, T>;
    case Opcode::not_equal: return compare_loop<std::not_equal_to<>, T>;
    case Opcode::less: return compare_loop<std::less<>, T>;
    case Opcode::less_equal: return compare_loop<std::less_equal<>, T>;
    case Opcode::sin: return function_loop<T, Opcode::sin, F::sin>;
    case Opcode::cos: return function_loop<T, Opcode::cos, F::cos>;
    case Opcode::log1p: return function_loop<T, Opcode::log1p, F::log1p>;
    case Opcode::expm1: return function_loop<T, Opcode::expm1, F::expm1>;
    case Opcode::erf: return block_loop<operation::ErrorFunction, T>;
    case Opcode::round: return block_loop<operation::Nearest, T>;
    case Opcode::atan2: return function_loop<T, Opcode::atan2, F::atan2>;
    case Opcode::pow: return function_loop<T, Opcode::pow, F::pow>;
    case Opcode::fmod: return function_loop<T, Opcode::fmod, F::fmod>;
    default: return nullptr;
  }
  // clang-format on
}

/// Every architecture's baseline has vectors of 16 bytes, so only wider ones earn a second loop.
constexpr bool kIsWide = HWY_MAX_BYTES > 16;

/// `Operation`'s loop for `singles`, if `loop` is its usual one and those are among `kOffered`.
template <class T, class Operation, unsigned... kOffered>
void find_variant(BlockLoop loop, unsigned singles, BlockLoop& found) {
  if constexpr (kIsWide) {
    if (loop != block_loop<Operation, T>) return;
    ((found = singles == kOffered ? block_loop<Operation, T, kOffered> : found), ...);
  }
}

template <class T>
void find_arithmetic_variant(BlockLoop loop, unsigned singles, BlockLoop& found) {
  find_variant<T, operation::Sum, 1>(loop, singles, found);
  find_variant<T, operation::Product, 1>(loop, singles, found);
  find_variant<T, operation::Minimum, 1>(loop, singles, found);
  find_variant<T, operation::Maximum, 1>(loop, singles, found);
  find_variant<T, operation::Difference, 1, 2>(loop, singles, found);
  find_variant<T, operation::Quotient, 1, 2>(loop, singles, found);
  find_variant<T, operation::MultiplyAdd, 1, 4, 5>(loop, singles, found);
}

template <class Function, class Inner>
struct Composed {
  static constexpr int kArity = Inner::kArity;
  template <class V>
  static HWY_INLINE V apply(V a, V b, V c) {
    const V x = Inner::apply(a, b, c);
    return Function::apply(x, x, x);
  }
};

/// The composed loop, if `inner` is `Inner`'s for one of these sets of singles.
template <class T, class Function, class Inner, unsigned... kSingles>
void find_composed(BlockLoop inner, BlockLoop& found) {
  if constexpr (kIsWide && kIsTuned<T>) {
    ((found = inner == block_loop<Inner, T, kSingles>
                  ? block_loop<Composed<Function, Inner>, T, kSingles>
                  : found),
     ...);
  }
}

/// These are what networks put inside such functions: a bias, a shift, a scale, or both.
template <class Function>
BlockLoop composed_with(BlockLoop inner) {
  BlockLoop found = nullptr;
  find_composed<float, Function, operation::Sum, 0>(inner, found);
  find_composed<float, Function, operation::Difference, 0>(inner, found);
  find_composed<float, Function, operation::Product, 0, 1>(inner, found);
  find_composed<float, Function, operation::MultiplyAdd, 0, 1, 4>(inner, found);
  return found;
}

/// The cast either way between `T` and one of `Others`.
template <class T, class... Others>
BlockLoop cast_between(DType from, DType to) {
  BlockLoop loop = nullptr;
  const auto offer = [&](DType source, DType target, BlockLoop cast) {
    if (source == from && target == to) loop = cast;
  };
  if constexpr (kIsWide) {
    (offer(dtype_of<T>, dtype_of<Others>, Widened<CastLoop<Others, T>>::run), ...);
    (offer(dtype_of<Others>, dtype_of<T>, Widened<CastLoop<T, Others>>::run), ...);
  }
  return loop;
}

template <class Half>
BlockLoop float16_cast(DType from, DType to) {
  if constexpr (kIsWide) {
    if (from == DType::f16 && to == DType::f32) return vector_cast_loop<float, Half>;
    if (from == DType::f32 && to == DType::f16) return vector_cast_loop<Half, float>;
  }
  return nullptr;
}

template <class... Small>
BlockLoop small_integer_cast(DType from, DType to) {
  BlockLoop loop = nullptr;
  if constexpr (kIsWide) {
    ((loop = from == DType::f32 && to == dtype_of<Small> ? vector_cast_loop<Small, float> : loop),
     ...);
    ((loop = to == DType::f32 && from == dtype_of<Small> ? Widened<CastLoop<float, Small>>::run
                                                         : loop),
     ...);
  }
  return loop;
}

template <class... Small>
BlockLoop quantising_to(DType to) {
  BlockLoop loop = nullptr;
  if constexpr (kIsWide) {
    ((loop = to == dtype_of<Small> ? vector_cast_loop<Small, float, Quantised> : loop), ...);
  }
  return loop;
}

template <class... T>
BlockLoop instruction_on(Opcode opcode, DType dtype) {
  BlockLoop loop = nullptr;
  if constexpr (kIsWide) {
    ((loop = dtype == dtype_of<T> ? integer_loop_of<Widened, T>(opcode) : loop), ...);
  }
  return loop;
}

}  // namespace

BlockLoop float32_instruction(Opcode opcode) { return float_instruction<float>(opcode); }
BlockLoop float64_instruction(Opcode opcode) { return float_instruction<double>(opcode); }

// These are the dtypes of stored weights, pixels, samples, masks, labels, indices and random bits.
BlockLoop wide_cast(DType from, DType to) {
  using std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint64_t, std::uint8_t;
  for (const BlockLoop loop :
       {float16_cast<hwy::float16_t>(from, to),
        small_integer_cast<uint8_t, int8_t, int16_t>(from, to),
        cast_between<float, BFloat16, double, bool, int32_t, int64_t, uint64_t>(from, to),
        cast_between<int32_t, uint8_t, int8_t>(from, to),
        cast_between<int64_t, double, uint8_t, int32_t, uint64_t>(from, to),
        cast_between<double, uint64_t>(from, to)}) {
    if (loop != nullptr) return loop;
  }
  return nullptr;
}

BlockLoop wide_with_singles(BlockLoop loop, unsigned singles) {
  BlockLoop found = nullptr;
  find_arithmetic_variant<float>(loop, singles, found);
  find_arithmetic_variant<double>(loop, singles, found);
  return found;
}

BlockLoop wide_composed(Opcode function, BlockLoop inner) {
  // clang-format off
  switch (function) {
    case Opcode::exp: return composed_with<operation::Exp>(inner);
    case Opcode::tanh: return composed_with<operation::Tanh>(inner);
    case Opcode::sigmoid: return composed_with<operation::Sigmoid>(inner);
    case Opcode::erf: return composed_with<operation::ErrorFunction>(inner);
    default: return nullptr;
  }
  // clang-format on
}

BlockLoop wide_quantise(DType to) { return quantising_to<std::uint8_t, std::int8_t>(to); }

BlockLoop wide_integer_instruction(Opcode opcode, DType dtype) {
  return instruction_on<std::int32_t, std::int64_t, std::uint64_t>(opcode, dtype);
}

}  // namespace graft::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
