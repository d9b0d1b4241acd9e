#pragma once

#include <graft/abi/types.h>

#include <cstddef>
#include <cstdint>
#include <graft/types/error.hpp>
#include <graft/types/half.hpp>
#include <string_view>
#include <type_traits>

namespace graft {

/// The type of a tensor's elements.
enum class DType : graft_dtype {
  boolean = GRAFT_BOOL,
  i8 = GRAFT_I8,
  i16 = GRAFT_I16,
  i32 = GRAFT_I32,
  i64 = GRAFT_I64,
  u8 = GRAFT_U8,
  u16 = GRAFT_U16,
  u32 = GRAFT_U32,
  u64 = GRAFT_U64,
  f16 = GRAFT_F16,
  bf16 = GRAFT_BF16,
  f32 = GRAFT_F32,
  f64 = GRAFT_F64,
};

namespace detail {

struct DTypeFacts {
  DType dtype;
  std::string_view name;
  std::size_t bytes;
};

inline constexpr DTypeFacts kDTypeFacts[] = {
    {DType::boolean, "bool", 1}, {DType::i8, "int8", 1},       {DType::i16, "int16", 2},
    {DType::i32, "int32", 4},    {DType::i64, "int64", 8},     {DType::u8, "uint8", 1},
    {DType::u16, "uint16", 2},   {DType::u32, "uint32", 4},    {DType::u64, "uint64", 8},
    {DType::f16, "float16", 2},  {DType::bf16, "bfloat16", 2}, {DType::f32, "float32", 4},
    {DType::f64, "float64", 8}};

constexpr const DTypeFacts& facts(DType dtype) {
  if (dtype < DType::boolean || dtype > DType::f64) throw ShapeError("unknown dtype");
  return kDTypeFacts[static_cast<std::size_t>(dtype) - GRAFT_BOOL];
}

template <class T>
consteval DType dtype_of() {
  if constexpr (std::is_same_v<T, bool>) {
    return DType::boolean;
  } else if constexpr (std::is_integral_v<T>) {
    const int narrowest = std::is_signed_v<T> ? GRAFT_I8 : GRAFT_U8;
    return static_cast<DType>(narrowest + std::countr_zero(sizeof(T)));
  } else if constexpr (std::is_same_v<T, Float16>) {
    return DType::f16;
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    return DType::bf16;
  } else {
    static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>, "no dtype has this type");
    return std::is_same_v<T, float> ? DType::f32 : DType::f64;
  }
}

}  // namespace detail

/// The dtype whose elements are `T`.
template <class T>
inline constexpr DType dtype_of = detail::dtype_of<std::remove_cv_t<T>>();

/// NumPy's name, such as "float32".
constexpr std::string_view name_of(DType dtype) { return detail::facts(dtype).name; }
constexpr std::size_t size_of(DType dtype) { return detail::facts(dtype).bytes; }

constexpr bool is_float(DType dtype) { return dtype >= DType::f16; }
constexpr bool is_half(DType dtype) { return dtype == DType::f16 || dtype == DType::bf16; }
constexpr bool is_integer(DType dtype) { return dtype >= DType::i8 && dtype <= DType::u64; }

/// Calls `function(std::type_identity<T>{})` with the dtype's element type.
template <class Function>
decltype(auto) visit_dtype(DType dtype, const Function& function) {
  // clang-format off
  switch (dtype) {
    case DType::boolean: return function(std::type_identity<bool>{});
    case DType::i8: return function(std::type_identity<std::int8_t>{});
    case DType::i16: return function(std::type_identity<std::int16_t>{});
    case DType::i32: return function(std::type_identity<std::int32_t>{});
    case DType::i64: return function(std::type_identity<std::int64_t>{});
    case DType::u8: return function(std::type_identity<std::uint8_t>{});
    case DType::u16: return function(std::type_identity<std::uint16_t>{});
    case DType::u32: return function(std::type_identity<std::uint32_t>{});
    case DType::u64: return function(std::type_identity<std::uint64_t>{});
    case DType::f16: return function(std::type_identity<Float16>{});
    case DType::bf16: return function(std::type_identity<BFloat16>{});
    case DType::f32: return function(std::type_identity<float>{});
    case DType::f64: return function(std::type_identity<double>{});
  }
  // clang-format on
  throw ShapeError("unknown dtype");
}

}  // namespace graft
