#pragma once

#include <graft/abi/params/image.h>

#include <graft/capabilities/capability.hpp>

namespace graft {

/// Local response normalisation of x [batch, channels, ...]:
/// y = x * (bias + alpha / size * sum(x^2))^-beta. For channel c, the sum is over those of the
/// channels c - (size - 1) / 2 to c + size / 2 that exist.
struct Lrn : Capability<graft_lrn_params> {
  static constexpr std::string_view id = "graft.lrn/1";
  static constexpr std::array roles{reads("x"), overwrites("y")};

  struct Operands {
    Operand x, y;
  };

  static void check(const Params& params, const Operands& o) {
    expect_one_float_dtype({o.x.dtype, o.y.dtype});
    expect(o.x.rank() >= 2 && o.x.shape == o.y.shape,
           "operands need one shape, [batch, channels, ...]");
    expect(params.size >= 1 && params.size <= 1 << 30, "the size must be from 1 to 2^30");
    expect(params.alpha >= 0 && params.bias > 0, "alpha must be at least 0, and bias above 0");
  }

  static Example<Params> example(DType /*dtype*/) {
    return {.shapes = {{1, 6, 2, 2}, {1, 6, 2, 2}}};
  }
};

struct LrnGradient : Capability<graft_lrn_params> {
  static constexpr std::string_view id = "graft.lrn_gradient/1";
  static constexpr std::string_view family = "lrn";
  static constexpr std::array roles{reads("x"), reads("dy"), overwrites("dx")};

  struct Operands {
    Operand x, dy, dx;
  };

  static void check(const Params& params, const Operands& o) {
    Lrn::check(params, {o.x, o.dy});
    Lrn::check(params, {o.x, o.dx});
  }

  static Example<Params> example(DType dtype) {
    return {.shapes = std::vector(3, Lrn::example(dtype).shapes[0])};
  }
};

}  // namespace graft
