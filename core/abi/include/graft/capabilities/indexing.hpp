#pragma once

#include <graft/abi/params/indexing.h>

#include <graft/capabilities/reduce.hpp>

namespace graft {

/// y[..., i, ...] is the reduction of x[..., 0 to i, ...] along the axis. Pass reversed views to
/// scan from the other end.
struct Scan : Capability<graft_scan_params> {
  static constexpr std::string_view id = "graft.scan/1";
  static constexpr bool in_place = true;
  static constexpr std::array roles{reads("x"), overwrites("y")};

  struct Operands {
    Operand x, y;
  };

  static void check(const Params& params, const Operands& o) {
    expect(params.reduction >= GRAFT_REDUCE_SUM && params.reduction <= GRAFT_REDUCE_MAX,
           "the reduction must be a sum, product, min or max");
    expect(o.x.dtype == o.y.dtype && o.x.shape == o.y.shape, "x and y need one dtype and shape");
    expect(opcode_info(Opcode::add).takes(o.x.dtype), "bools and halves must be cast first");
    resolve_axis(params.axis, o.x.rank());
  }

  static Example<Params> example(DType /*dtype*/) { return {.shapes = {{2, 4}, {2, 4}}}; }
};

/// Throws unless `indices` can pick each element of `picked` from `table` along the axis.
inline void check_indexing(std::int64_t axis, const Operand& table, const Operand& indices,
                           const Operand& picked) {
  expect(indices.dtype == DType::i32 || indices.dtype == DType::i64,
         "indices must be int32 or int64");
  expect(table.dtype == picked.dtype, "the data needs one dtype");
  expect(indices.shape == picked.shape, "there must be an index for each element; broadcast them");
  Shape others = picked.shape;
  const std::size_t along = resolve_axis(axis, table.rank());
  others[along] = table.shape[along];
  expect(others == table.shape, "the shapes may differ only along the axis");
}

/// y[i, j, k] = x[i, indices[i, j, k], k], shown for axis 1, in any dtype. A negative index counts
/// from the end, and one that is still out of range gives 0. Broadcast indices pick whole rows.
struct Gather : Capability<graft_gather_params> {
  static constexpr std::string_view id = "graft.gather/1";
  static constexpr std::array roles{reads("x"), reads("indices"), overwrites("y")};

  struct Operands {
    Operand x, indices, y;
  };

  static void check(const Params& params, const Operands& o) {
    check_indexing(params.axis, o.x, o.indices, o.y);
  }

  static Example<Params> example(DType dtype) {
    return {.shapes = {{4, 2}, {3, 2}, {3, 2}}, .dtypes = {dtype, DType::i64, dtype}};
  }
};

/// The transpose of Gather: y[i, indices[i, j, k], k] += updates[i, j, k], shown for axis 1. Every
/// repeated index counts, and one that is out of range adds nothing.
struct Scatter : Capability<graft_scatter_params> {
  static constexpr std::string_view id = "graft.scatter/1";
  static constexpr std::array roles{reads("updates"), reads("indices"), updates("y")};

  struct Operands {
    Operand updates, indices, y;
  };

  static std::vector<Role> roles_for(const Params& params) {
    return {roles[0], roles[1], params.accumulate == 0 ? overwrites("y") : roles[2]};
  }

  static void check(const Params& params, const Operands& o) {
    expect(params.accumulate <= 1, "accumulate must be 0 or 1");
    expect(opcode_info(Opcode::add).takes(o.y.dtype), "bools and halves must be cast first");
    check_indexing(params.axis, o.y, o.indices, o.updates);
  }

  static EmptyResult empty_result(const Params& params) {
    return {.scale = static_cast<double>(params.accumulate)};
  }

  static Example<Params> example(DType dtype) {
    return {.shapes = {{3, 2}, {3, 2}, {4, 2}}, .dtypes = {dtype, DType::i64, dtype}};
  }
};

}  // namespace graft
