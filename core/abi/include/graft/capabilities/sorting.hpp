#pragma once

#include <graft/abi/params/indexing.h>

#include <graft/capabilities/capability.hpp>
#include <graft/capabilities/opcode.hpp>

namespace graft {

/// The int64 positions along the axis that would sort x. If `positions` is shorter there, it takes
/// only the first of them. Equal elements keep their order, -0 equals 0, and NaN is the largest.
struct Argsort : Capability<graft_argsort_params> {
  static constexpr std::string_view id = "graft.argsort/1";
  static constexpr std::array roles{reads("x"), overwrites("positions")};

  struct Operands {
    Operand x, positions;
  };

  static void check(const Params& params, const Operands& o) {
    expect(params.descending <= 1, "descending must be 0 or 1");
    expect(opcode_info(Opcode::add).takes(o.x.dtype), "bools and halves must be cast first");
    expect(o.positions.dtype == DType::i64, "positions must be int64");
    const std::size_t axis = resolve_axis(params.axis, o.x.rank());
    expect(o.positions.rank() == o.x.rank(), "x and the positions need one rank");
    Shape wanted = o.x.shape;
    wanted[axis] = std::min(wanted[axis], o.positions.shape[axis]);
    expect(o.positions.shape == wanted, "positions need x's shape, or fewer along the axis");
  }

  static Example<Params> example(DType dtype) {
    return {.shapes = {{2, 4}, {2, 3}}, .dtypes = {dtype, DType::i64}};
  }
};

}  // namespace graft
