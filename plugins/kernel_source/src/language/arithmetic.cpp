#include "language/arithmetic.hpp"

#include <fmt/core.h>

namespace graft::kernel_source {
namespace {

// In the patterns, {0} and {1} are the arguments and {2} is their type.

std::string_view shared_pattern(Opcode opcode) {
  // clang-format off
  switch (opcode) {
    case Opcode::equal: return "{0} == {1}";
    case Opcode::not_equal: return "{0} != {1}";
    case Opcode::less: return "{0} < {1}";
    case Opcode::less_equal: return "{0} <= {1}";
    default: throw Error("this opcode does not take this dtype");
  }
  // clang-format on
}

std::string_view float_pattern(Opcode opcode, bool single) {
  // clang-format off
  switch (opcode) {
    case Opcode::negate: return "-{0}";
    case Opcode::abs: return "fabs({0})";
    case Opcode::add: return "{0} + {1}";
    case Opcode::subtract: return "{0} - {1}";
    case Opcode::multiply: return "{0} * {1}";
    case Opcode::divide: return single ? "divide_f32({0}, {1})" : "{0} / {1}";
    // fmin and fmax drop NaN.
    case Opcode::minimum: return "{0} != {0} || {0} < {1} ? {0} : {1}";
    case Opcode::maximum: return "{0} != {0} || {0} > {1} ? {0} : {1}";
    case Opcode::floor: return "floor({0})";
    case Opcode::sqrt: return single ? "sqrt_f32({0})" : "sqrt({0})";
    case Opcode::exp: return "exp({0})";
    case Opcode::log: return "log({0})";
    // Past 20 it rounds to 1 in either dtype, which PoCL's own never reaches in float32.
    case Opcode::tanh: return "{0} > 20 ? 1 : {0} < -20 ? -1 : tanh({0})";
    case Opcode::sin: return "sin({0})";
    case Opcode::cos: return "cos({0})";
    case Opcode::log1p: return "log1p({0})";
    case Opcode::expm1: return "expm1({0})";
    case Opcode::erf: return "erf({0})";
    case Opcode::round: return "rint({0})";
    case Opcode::atan2: return "atan2({0}, {1})";
    case Opcode::pow: return "pow({0}, {1})";
    case Opcode::fmod: return "fmod({0}, {1})";
    // e = exp(-|x|) cannot overflow. The result is e / (1 + e) below zero, and 1 / (1 + e) above.
    case Opcode::sigmoid:
      return single ? "divide_f32({0} < 0 ? exp(-fabs({0})) : 1, 1 + exp(-fabs({0})))"
                    : "({0} < 0 ? exp(-fabs({0})) : 1) / (1 + exp(-fabs({0})))";
    default: return shared_pattern(opcode);
  }
  // clang-format on
}

/// {3} is an unsigned type in which the operation wraps, and {4} masks a shift's count.
std::string_view integer_pattern(Opcode opcode, DType dtype) {
  const bool is_signed = is_signed_integer(dtype);
  // clang-format off
  switch (opcode) {
    case Opcode::negate: return "0 - ({3}){0}";
    case Opcode::abs: return is_signed ? "{0} < 0 ? 0 - ({3}){0} : ({3}){0}" : "{0}";
    case Opcode::add: return "({3}){0} + ({3}){1}";
    case Opcode::subtract: return "({3}){0} - ({3}){1}";
    case Opcode::multiply: return "({3}){0} * ({3}){1}";
    case Opcode::divide:
      return is_signed ? "{1} == 0 ? 0 : {1} == -1 ? ({2})(0 - ({3}){0}) : {0} / {1}"
                       : "{1} == 0 ? 0 : {0} / {1}";
    case Opcode::minimum: return "{0} < {1} ? {0} : {1}";
    case Opcode::maximum: return "{0} > {1} ? {0} : {1}";
    case Opcode::bit_and: return "{0} & {1}";
    case Opcode::bit_or: return "{0} | {1}";
    case Opcode::bit_xor: return "{0} ^ {1}";
    case Opcode::bit_not: return dtype == DType::boolean ? "{0} ^ 1" : "~{0}";
    case Opcode::shift_left: return "({3}){0} << ({1} & {4})";
    case Opcode::shift_right: return "{0} >> ({1} & {4})";
    default: return shared_pattern(opcode);
  }
  // clang-format on
}

std::size_t bits_of(DType dtype) { return 8 * size_of(dtype); }

std::string_view half_name(DType dtype) { return dtype == DType::f16 ? "f16" : "bf16"; }

std::string saturating_cast(DType from, DType to, std::string_view x) {
  const auto literal = [&](std::int64_t bits) {
    return fmt::format("({}){:#x}UL", type_of(to), static_cast<std::uint64_t>(bits));
  };
  return fmt::format(
      "(({1})({0} != {0} ? 0 : {0} <= ({2}){3} ? {3} : {0} >= ({2}){4} ? {4} : ({1}){0}))", x,
      type_of(to), type_of(from), literal(lowest_integer(to)), literal(highest_integer(to)));
}

}  // namespace

std::string type_of(DType dtype) {
  if (is_float(dtype) && !is_half(dtype)) return fmt::format("f{}", bits_of(dtype));
  return fmt::format("{}{}", is_signed_integer(dtype) ? 'i' : 'u', bits_of(dtype));
}

std::int64_t lowest_integer(DType dtype) {
  return is_signed_integer(dtype) ? ~highest_integer(dtype) : 0;
}

std::int64_t highest_integer(DType dtype) {
  if (dtype == DType::boolean) return 1;
  const std::size_t unused = 64 - bits_of(dtype) + (is_signed_integer(dtype) ? 1 : 0);
  return static_cast<std::int64_t>(~std::uint64_t{0} >> unused);
}

std::string cast_text(DType from, DType to, std::string_view x) {
  if (from == to) return std::string(x);
  if (is_half(from)) {
    return cast_text(DType::f32, to, fmt::format("widen_{}({})", half_name(from), x));
  }
  if (is_half(to)) {
    return fmt::format("narrow_{}({})", half_name(to), cast_text(from, DType::f32, x));
  }
  if (to == DType::boolean) return fmt::format("((u8)({} != 0))", x);
  if (is_float(from) && is_integer(to)) return saturating_cast(from, to, x);
  return fmt::format("(({}){})", type_of(to), x);
}

std::string operation_text(Opcode opcode, DType dtype, std::string_view a, std::string_view b) {
  const std::string_view pattern =
      is_float(dtype) ? float_pattern(opcode, dtype == DType::f32) : integer_pattern(opcode, dtype);
  const std::string text = fmt::format(fmt::runtime(pattern), a, b, type_of(dtype),
                                       size_of(dtype) == 8 ? "u64" : "u32", bits_of(dtype) - 1);
  return fmt::format("(({})({}))", opcode_info(opcode).compares ? "u8" : type_of(dtype), text);
}

}  // namespace graft::kernel_source
