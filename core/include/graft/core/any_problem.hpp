#pragma once

#include <graft/capabilities/info.hpp>
#include <graft/core/tensor.hpp>

namespace graft {

/// The operands of one call, in the capability's order.
using TensorList = std::span<const Tensor* const>;

/// A valid problem of any capability: constructing one checks it, and throws ShapeError.
class GRAFT_API AnyProblem {
 public:
  /// Each operand's `access` is set from the capability's roles.
  AnyProblem(const CapabilityInfo& capability, std::span<const std::byte> params,
             std::vector<Operand> operands);

  template <class C>
  static AnyProblem of(const typename C::Params& params, std::vector<Operand> operands) {
    return {info_of<C>, params_bytes<C>(params), std::move(operands)};
  }

  /// The problem of a call on these tensors. Throws if an output overlaps another operand, unless
  /// that is an in-place call which the capability allows.
  static AnyProblem of_call(const CapabilityInfo& capability, std::span<const std::byte> params,
                            TensorList tensors);

  /// The descriptor's example. Throws if it has none.
  static AnyProblem example(const CapabilityInfo& capability, DType dtype);

  const CapabilityInfo& capability() const { return *capability_; }
  /// The whole parameter struct.
  std::span<const std::byte> params() const { return params_; }
  std::span<const Operand> operands() const { return operands_; }
  /// Whether an operand is empty, in which case the core computes the result itself.
  bool is_empty() const;

 private:
  const CapabilityInfo* capability_;
  std::vector<std::byte> params_;
  std::vector<Operand> operands_;
};

/// Such as "x float32 [2,3], y float32 [2,3]".
GRAFT_API std::string to_string(const AnyProblem& problem);

/// The capabilities of graft::Catalogue.
GRAFT_API std::span<const CapabilityInfo> catalogue();

}  // namespace graft
