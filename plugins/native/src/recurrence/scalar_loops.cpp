#include "recurrence/scalar_loops.hpp"

#include <cmath>
#include <functional>

namespace graft::native {
namespace {

template <class T>
T least(T a, T b) {
  return a < b || std::isnan(a) ? a : b;
}

template <class T>
T greatest(T a, T b) {
  return a > b || std::isnan(a) ? a : b;
}

/// The C library's takes twice as long to give its result. Up to 1, this is the ninth convergent of
/// Lambert's continued fraction, written as a correction to x.
template <class T>
T quick_tanh(T x) {
  const double size = std::abs(x);
  if (size > 1) return static_cast<T>(std::copysign(1 - 2 / (std::exp(2 * size) + 1), x));
  const double z = size * size;
  const double above = (11486475 + 810810 * z) + z * z * (12870 + 44 * z);
  const double below = (34459425 + 16216200 * z) + z * z * ((945945 + 13860 * z) + 45 * (z * z));
  return static_cast<T>(std::copysign(size - size * z * above / below, x));
}

template <class T>
T& member_of(Latest& latest) {
  if constexpr (std::is_same_v<T, float>) {
    return latest.f32;
  } else {
    return latest.f64;
  }
}

template <class T, auto Function>
struct Single {
  template <unsigned FromLatest>
  static Latest step(Latest latest, void* result, const void* a, const void* b) {
    T& value = member_of<T>(latest);
    const T x = (FromLatest & 1) != 0 ? value : *static_cast<const T*>(a);
    if constexpr (std::is_invocable_v<decltype(Function), T>) {
      value = Function(x);
    } else {
      value = Function(x, (FromLatest & 2) != 0 ? value : *static_cast<const T*>(b));
    }
    *static_cast<T*>(result) = value;
    return latest;
  }

  static constexpr SingleStep kVariants[] = {step<0>, step<1>, step<2>, step<3>};
};

template <class T, auto Function>
struct Running {
  static void loop(void* result, const void* a, const void* /*b*/, const void* /*c*/, Index count) {
    T* const values = static_cast<T*>(result);
    T value = values[-1];
    _Pragma("GCC unroll 4") for (Index t = 0; t < count; ++t) {
      values[t] = value = Function(value, static_cast<const T*>(a)[t]);
    }
  }

  static constexpr BlockLoop kVariants[] = {loop};
};

template <class T>
void running_affine(void* result, const void* a, const void* b, const void* /*c*/, Index count) {
  T* const values = static_cast<T*>(result);
  T value = values[-1];
  for (Index t = 0; t < count; ++t) {
    values[t] = value = value * static_cast<const T*>(a)[t] + static_cast<const T*>(b)[t];
  }
}

template <template <class, auto> class Kind, class T, class Routine>
const Routine* arithmetic(Opcode opcode) {
  // clang-format off
  switch (opcode) {
    case Opcode::add: return Kind<T, std::plus<T>{}>::kVariants;
    case Opcode::subtract: return Kind<T, std::minus<T>{}>::kVariants;
    case Opcode::multiply: return Kind<T, std::multiplies<T>{}>::kVariants;
    case Opcode::divide: return Kind<T, std::divides<T>{}>::kVariants;
    case Opcode::minimum: return Kind<T, least<T>>::kVariants;
    case Opcode::maximum: return Kind<T, greatest<T>>::kVariants;
    default: return nullptr;
  }
  // clang-format on
}

template <class T>
const SingleStep* single(Opcode opcode) {
  // clang-format off
  switch (opcode) {
    case Opcode::negate: return Single<T, std::negate<T>{}>::kVariants;
    case Opcode::abs: return Single<T, [](T x) { return std::abs(x); }>::kVariants;
    case Opcode::sqrt: return Single<T, [](T x) { return std::sqrt(x); }>::kVariants;
    case Opcode::exp: return Single<T, [](T x) { return std::exp(x); }>::kVariants;
    case Opcode::log: return Single<T, [](T x) { return std::log(x); }>::kVariants;
    case Opcode::log1p: return Single<T, [](T x) { return std::log1p(x); }>::kVariants;
    case Opcode::sin: return Single<T, [](T x) { return std::sin(x); }>::kVariants;
    case Opcode::cos: return Single<T, [](T x) { return std::cos(x); }>::kVariants;
    case Opcode::tanh: return Single<T, quick_tanh<T>>::kVariants;
    case Opcode::sigmoid: return Single<T, [](T x) { return 1 / (1 + std::exp(-x)); }>::kVariants;
    default: return arithmetic<Single, T, SingleStep>(opcode);
  }
  // clang-format on
}

}  // namespace

SingleStep single_step(Opcode opcode, DType dtype, unsigned from_latest) {
  if (dtype != DType::f32 && dtype != DType::f64) return nullptr;
  const SingleStep* variants = dtype == DType::f32 ? single<float>(opcode) : single<double>(opcode);
  return variants ? variants[from_latest] : nullptr;
}

BlockLoop running_loop(Opcode opcode, DType dtype) {
  if (dtype != DType::f32 && dtype != DType::f64) return nullptr;
  const BlockLoop* variants = dtype == DType::f32 ? arithmetic<Running, float, BlockLoop>(opcode)
                                                  : arithmetic<Running, double, BlockLoop>(opcode);
  return variants ? variants[0] : nullptr;
}

BlockLoop running_affine_loop(DType dtype) {
  if (dtype == DType::f32) return running_affine<float>;
  return dtype == DType::f64 ? running_affine<double> : nullptr;
}

}  // namespace graft::native
