// Products with an epilogue. Each is a capability of its own, so a plain one can never ignore it.
#pragma once

#include <graft/abi/params/fused.h>

#include <graft/capabilities/convolution.hpp>
#include <graft/capabilities/gemm.hpp>
#include <graft/capabilities/map_builder.hpp>

namespace graft {

/// The base of capability `Plain` followed by an epilogue. Operands are the two factors, the
/// epilogue's inputs after its first, and the result, which has the factors' dtype.
template <class Plain, class Params>
struct WithEpilogue : Capability<Params> {
  static constexpr std::string_view family = capability_name(Plain::id);

  struct Operands {
    typename Plain::Operands product;  ///< The factors and the result.
    std::vector<Operand> inputs;       ///< The epilogue's; input 0 is laid out like the result.
  };

  static std::vector<Role> roles_for(const Params& params) {
    expect(params.epilogue.input_count >= 1 && params.epilogue.output_count == 1,
           "the epilogue needs the product as an input, and one output");
    std::vector<Role> roles = program_roles(params.epilogue, 1);
    roles[0] = Plain::roles[1];
    roles.insert(roles.begin(), Plain::roles[0]);
    return roles;
  }

  static Operands name_operands(const Params& /*params*/, std::span<const Operand> all) {
    std::vector<Operand> inputs(all.begin() + 1, all.end() - 1);
    inputs[0] = all.back();
    return {{all[0], all[1], all.back()}, inputs};
  }

  static std::size_t used_bytes(const Params& params) {
    return offsetof(Params, epilogue) + used_bytes_of(params.epilogue);
  }

  static Example<Params> example(DType dtype) {
    Example<Params> example{.shapes = Plain::example(dtype).shapes};
    example.params.epilogue = identity_program(dtype);
    return example;
  }

 protected:
  static void check_epilogue(const Params& params, const Operands& o) {
    const auto& [left, right, result] = o.product;
    check_program(params.epilogue, o.inputs, result.shape);
    expect(output_dtype(params.epilogue, 0) == result.dtype, "the epilogue must keep the dtype");
    expect(result.size() == 0 || (left.size() > 0 && right.size() > 0),
           "an empty factor needs the plain capability");
  }
};

/// c = epilogue(a b, inputs...)
struct FusedGemm : WithEpilogue<Gemm, graft_fused_gemm_params> {
  static constexpr std::string_view id = "graft.fused_gemm/1";

  static void check(const Params& params, const Operands& o) {
    Gemm::check({}, o.product);
    check_epilogue(params, o);
  }
};

/// y = epilogue(convolution(x, w), inputs...)
struct FusedConvolution : WithEpilogue<Convolution, graft_fused_convolution_params> {
  static constexpr std::string_view id = "graft.fused_convolution/1";

  static void check(const Params& params, const Operands& o) {
    Convolution::check(params.convolution, o.product);
    check_epilogue(params, o);
  }
};

}  // namespace graft
