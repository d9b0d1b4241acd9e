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

template <class T, auto Function>
struct Single {
  static void loop(void* result, const void* a, const void* b, const void* /*c*/, Index /*count*/) {
    if constexpr (std::is_invocable_v<decltype(Function), T>) {
      *static_cast<T*>(result) = Function(*static_cast<const T*>(a));
    } else {
      *static_cast<T*>(result) = Function(*static_cast<const T*>(a), *static_cast<const T*>(b));
    }
  }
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
};

template <class T>
void running_affine(void* result, const void* a, const void* b, const void* /*c*/, Index count) {
  T* const values = static_cast<T*>(result);
  T value = values[-1];
  for (Index t = 0; t < count; ++t) {
    values[t] = value = value * static_cast<const T*>(a)[t] + static_cast<const T*>(b)[t];
  }
}

template <template <class, auto> class Kind, class T>
BlockLoop arithmetic(Opcode opcode) {
  // clang-format off
  switch (opcode) {
    case Opcode::add: return Kind<T, std::plus<T>{}>::loop;
    case Opcode::subtract: return Kind<T, std::minus<T>{}>::loop;
    case Opcode::multiply: return Kind<T, std::multiplies<T>{}>::loop;
    case Opcode::divide: return Kind<T, std::divides<T>{}>::loop;
    case Opcode::minimum: return Kind<T, least<T>>::loop;
    case Opcode::maximum: return Kind<T, greatest<T>>::loop;
    default: return nullptr;
  }
  // clang-format on
}

template <class T>
BlockLoop single(Opcode opcode) {
  // clang-format off
  switch (opcode) {
    case Opcode::negate: return Single<T, std::negate<T>{}>::loop;
    case Opcode::abs: return Single<T, [](T x) { return std::abs(x); }>::loop;
    case Opcode::sqrt: return Single<T, [](T x) { return std::sqrt(x); }>::loop;
    case Opcode::exp: return Single<T, [](T x) { return std::exp(x); }>::loop;
    case Opcode::log: return Single<T, [](T x) { return std::log(x); }>::loop;
    case Opcode::log1p: return Single<T, [](T x) { return std::log1p(x); }>::loop;
    case Opcode::sin: return Single<T, [](T x) { return std::sin(x); }>::loop;
    case Opcode::cos: return Single<T, [](T x) { return std::cos(x); }>::loop;
    case Opcode::tanh: return Single<T, [](T x) { return std::tanh(x); }>::loop;
    default: return arithmetic<Single, T>(opcode);
  }
  // clang-format on
}

}  // namespace

BlockLoop single_loop(Opcode opcode, DType dtype) {
  if (dtype == DType::f32) return single<float>(opcode);
  return dtype == DType::f64 ? single<double>(opcode) : nullptr;
}

BlockLoop running_loop(Opcode opcode, DType dtype) {
  if (dtype == DType::f32) return arithmetic<Running, float>(opcode);
  return dtype == DType::f64 ? arithmetic<Running, double>(opcode) : nullptr;
}

BlockLoop running_affine_loop(DType dtype) {
  if (dtype == DType::f32) return running_affine<float>;
  return dtype == DType::f64 ? running_affine<double> : nullptr;
}

}  // namespace graft::native
