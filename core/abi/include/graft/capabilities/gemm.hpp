#pragma once

#include <graft/abi/params/gemm.h>

#include <graft/capabilities/capability.hpp>

namespace graft {

/// c[..., m, n] = alpha * a[..., m, k] b[..., k, n] + beta * c. The leading axes are a batch, the
/// same for all three. Pass a transposed or broadcast view for a transposed or shared matrix.
struct Gemm : Capability<graft_gemm_params> {
  static constexpr std::string_view id = "graft.gemm/1";
  static constexpr std::array roles{reads("a"), reads("b"), updates("c")};

  struct Operands {
    Operand a, b, c;
  };

  static std::vector<Role> roles_for(const Params& params) {
    return {roles[0], roles[1], params.beta == 0 ? overwrites("c") : roles[2]};
  }

  static Shape output_shape(const Shape& a, const Shape& b) {
    const std::size_t rank = a.size();
    expect(rank >= 2 && b.size() == rank, "a and b need one rank, at least 2");
    expect(a.subrange(0, rank - 2) == b.subrange(0, rank - 2), "a and b need one batch shape");
    expect(a[rank - 1] == b[rank - 2], "a needs as many columns as b has rows");
    Shape c = a;
    c[rank - 1] = b[rank - 1];
    return c;
  }

  static void check(const Params& /*params*/, const Operands& o) {
    expect_one_float_dtype({o.a.dtype, o.b.dtype, o.c.dtype});
    expect(o.c.shape == output_shape(o.a.shape, o.b.shape), "c needs a's rows and b's columns");
  }

  static EmptyResult empty_result(const Params& params) { return {.scale = params.beta}; }
  static Example<Params> example(DType /*dtype*/) { return {.shapes = {{4, 4}, {4, 4}, {4, 4}}}; }
};

}  // namespace graft
