// Operations across a group of processes. Every member makes the same calls in the same order. A
// backend that offers them lists one device for each member, by rank, and has chosen its own.
#pragma once

#include <graft/abi/params/collective.h>

#include <graft/capabilities/capability.hpp>

namespace graft {

template <class ParamsStruct>
struct Collective : Capability<ParamsStruct> {
  static constexpr std::array roles{reads("x"), overwrites("y")};
  static constexpr bool in_place = true;

  struct Operands {
    Operand x, y;
  };

  static void expect_alike(const Operands& o) {
    expect(o.x.dtype == o.y.dtype && o.x.shape == o.y.shape, "x and y need one dtype and shape");
  }

  static Example<ParamsStruct> example(DType /*dtype*/) { return {.shapes = {{4}, {4}}}; }
};

/// y = the sum of every member's x, to the same bits on each.
struct AllReduce : Collective<NoParams> {
  static constexpr std::string_view id = "graft.all_reduce/1";

  static void check(const Params& /*params*/, const Operands& o) {
    expect_alike(o);
    expect(o.x.dtype != DType::boolean, "bools have no sum");
  }
};

/// y = the root's x.
struct Broadcast : Collective<graft_broadcast_params> {
  static constexpr std::string_view id = "graft.broadcast/1";
  static constexpr std::string_view family = capability_name(AllReduce::id);

  static void check(const Params& params, const Operands& o) {
    expect_alike(o);
    expect(params.root >= 0, "the root is a rank, from 0 up");
  }
};

}  // namespace graft
