// Map's operations as source text. Arguments are names or are in brackets, and may be repeated.
#pragma once

#include <graft/capabilities/opcode.hpp>
#include <string>

namespace graft::kernel_source {

/// The type that holds an element. Bools and halves are held as unsigned bits.
std::string type_of(DType dtype);

constexpr DType arithmetic_dtype(DType dtype) { return is_half(dtype) ? DType::f32 : dtype; }
constexpr bool is_signed_integer(DType dtype) { return dtype >= DType::i8 && dtype <= DType::i64; }

/// The bits of an integer or bool dtype's limits, sign-extended.
std::int64_t lowest_integer(DType dtype);
std::int64_t highest_integer(DType dtype);

std::string cast_text(DType from, DType to, std::string_view x);

/// An opcode of one or two arguments, which have this dtype. Not a cast.
std::string operation_text(Opcode opcode, DType dtype, std::string_view a, std::string_view b);

}  // namespace graft::kernel_source
