// A capability that Graft has never heard of. The plugin and the application share this header.
#pragma once

#include <graft/capabilities/map_builder.hpp>

namespace acme {

/// y = x * sigmoid(x)
struct Swish : graft::Capability<> {
  static constexpr std::string_view id = "acme.swish/1";
  static constexpr std::array roles{graft::reads("x"), graft::overwrites("y")};
  static constexpr bool in_place = true;

  struct Operands {
    graft::Operand x, y;
  };

  // The core calls this once for each problem, whatever the backend.
  static void check(const Params& /*params*/, const Operands& operands) {
    graft::expect_one_float_dtype({operands.x.dtype, operands.y.dtype});
    graft::expect(operands.x.shape == operands.y.shape, "x and y need one shape");
  }

  // Optional: its meaning as a Map, from which the conformance suite gets expected values.
  static graft::MapValue formula(graft::MapValue x) { return x * sigmoid(x); }
};

}  // namespace acme
