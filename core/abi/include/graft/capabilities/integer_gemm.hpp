#pragma once

#include <graft/capabilities/gemm.hpp>

namespace graft {

/// c[m, n] = a[m, k] b[k, n], for the dtypes that hardware multiplies: uint8 by int8, into int32.
/// Sums are exact, and wrap.
struct IntegerGemm : Capability<> {
  static constexpr std::string_view id = "graft.integer_gemm/1";
  static constexpr std::string_view family = "gemm";
  static constexpr std::array roles{reads("a"), reads("b"), overwrites("c")};

  struct Operands {
    Operand a, b, c;
  };

  static void check(const Params& /*params*/, const Operands& o) {
    expect(o.a.dtype == DType::u8 && o.b.dtype == DType::i8 && o.c.dtype == DType::i32,
           "a must be uint8, b int8 and c int32");
    expect(o.c.rank() == 2 && o.c.shape == Gemm::output_shape(o.a.shape, o.b.shape),
           "c must be a matrix of a's rows and b's columns");
  }

  static Example<Params> example(DType dtype) {
    return {.shapes = {{4, 4}, {4, 4}, {4, 4}}, .dtypes = {dtype, DType::i8, DType::i32}};
  }
};

}  // namespace graft
