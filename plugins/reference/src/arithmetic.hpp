// One element at a time: loads, stores and the meaning of each Map opcode.
#pragma once

#include <graft/capabilities/opcode.hpp>

namespace graft::reference {

/// An element of any dtype. A float is in `real`. An integer or a bool is in `integer`, extended by
/// its sign or by zeros, so that it never passes through a float.
struct Number {
  double real = 0;
  std::int64_t integer = 0;
};

/// The element that lies `offset` elements from `first`.
Number load(DType dtype, const void* first, std::int64_t offset);

/// Rounds or wraps `value` to the dtype, and writes it `offset` elements from `first`.
void store(DType dtype, void* first, std::int64_t offset, Number value);

/// `value`, rounded or wrapped to the dtype.
Number narrowed(DType dtype, Number value);

/// GRAFT_OP_CAST.
Number cast(DType from, DType to, Number value);

/// Any opcode from `negate` on, with arguments of this dtype. The result is not yet narrowed. An
/// opcode with one argument ignores `b`.
Number apply(Opcode opcode, DType dtype, Number a, Number b);

}  // namespace graft::reference
