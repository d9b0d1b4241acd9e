#pragma once

#include <algorithm>
#include <graft/capabilities/map_walk.hpp>
#include "operations/elementwise.hpp"
#include "transforms/batching.hpp"

namespace graft::detail {

using Inputs = std::span<const Array>;

/// What the graph knows of capability `C`. A specialisation has any of
///
///     static Array pull_back(const Params&, const Array& y, const Array& dy, std::size_t input);
///     static Array lower(const Params&, Inputs inputs, const Shape& result);
///     static Array batched(const Params&, const Array& y, const Batched& inputs);
///     static std::size_t batch_rank(const Shape& result);
///     static AnyProblem fused(const Params&, const MapProgram& epilogue, std::vector<Operand>);
///
/// A capability's formula is its lowering, and a lowering supplies a missing derivative. It also
/// serves `vmap` where `batched` is missing or gives an empty Array.
template <class C>
struct Rules {};

/// The gradient of `result` by way of its operation's lowering.
Array pull_back_lowered(const Array& result, const Array& cotangent, std::size_t input);

/// A call of capability `C`, whose last operand is the result.
template <class C>
class Call final : public Computation {
 public:
  explicit Call(const typename C::Params& params) : params_(params) {}

  std::string name() const override { return std::string(info_of<C>.name); }
  std::string attributes() const override {
    return bytes_of(params_).substr(0, C::used_bytes(params_));
  }

  AnyProblem problem(std::vector<Operand> operands) const override {
    return AnyProblem::of<C>(params_, std::move(operands));
  }

  Array pull_back(const Array& result, const Array& cotangent, std::size_t input) const override {
    if constexpr (requires { &Rules<C>::pull_back; }) {
      return Rules<C>::pull_back(params_, result, cotangent, input);
    } else {
      return pull_back_lowered(result, cotangent, input);
    }
  }

  bool may_mask() const override {
    if constexpr (kHasFormula) {
      const MapProgram formula = formula_program<C>(DType::f32);
      return std::ranges::any_of(instructions_of(formula), is_choice, opcode_of);
    }
    return false;
  }

  Array lower(std::span<const Array> inputs, const Shape& shape) const override {
    if constexpr (kHasFormula) {
      return expand(formula_program<C>(inputs[0].dtype()), inputs);
    } else if constexpr (requires { &Rules<C>::lower; }) {
      return Rules<C>::lower(params_, inputs, shape);
    } else {
      return {};
    }
  }

  Array batched(const Array& result, const Batched& batch) const override {
    if constexpr (requires { Rules<C>::batched(params_, result, batch); }) {
      if (Array all = Rules<C>::batched(params_, result, batch); all.has_value()) return all;
    }
    return Computation::batched(result, batch);
  }

  std::string details() const override {
    if constexpr (requires { params_.axis; }) return "axis " + std::to_string(params_.axis);
    return {};
  }

  std::size_t batch_rank(const Shape& result) const override {
    if constexpr (requires { &Rules<C>::batch_rank; }) return Rules<C>::batch_rank(result);
    return 0;
  }

  bool takes_epilogue() const override {
    return requires { &Rules<C>::fused; };
  }

  AnyProblem problem_before(const MapProgram& epilogue,
                            std::span<const Operand> operands) const override {
    if constexpr (requires { &Rules<C>::fused; }) {
      return Rules<C>::fused(params_, epilogue, {operands.begin(), operands.end()});
    }
    return Computation::problem_before(epilogue, operands);
  }

  std::size_t map_length() const override {
    if constexpr (kHasFormula) {
      static const std::size_t length = formula_program<C>(DType::f32).instruction_count;
      return length;
    }
    return 0;
  }

  MapValue emit(MapBuilder& builder, std::span<const MapValue> inputs, DType dtype) const override {
    if constexpr (kHasFormula) return splice(builder, formula_program<C>(dtype), inputs);
    return Computation::emit(builder, inputs, dtype);
  }

 private:
  static constexpr bool kHasFormula = requires { &C::formula; };
  typename C::Params params_;
};

/// A base for the rules of a capability whose operands have one rank, and which works along `axis`.
template <class C>
struct AlongAxis {
  static Array batched(typename C::Params params, const Array& y, const Batched& batch) {
    params.axis = behind_batch(params.axis);
    return over_batch(std::make_shared<Call<C>>(params), y, batch);
  }
};

/// A base for the rules of one whose operands all start with an axis of samples, but for `Weights`.
template <std::size_t... Weights>
struct OverSamples {
  template <class Params>
  static Array batched(const Params& /*params*/, const Array& y, const Batched& batch) {
    return side_by_side(y, batch, 0, Weights...);
  }
};

/// Checks the call as the core would, so that a ShapeError is thrown where it is written. The
/// result has the first input's dtype, and halves become float32.
Array apply_computation(std::shared_ptr<const Computation> computation, std::vector<Array> inputs,
                        const Shape& shape);

template <class C>
Array call(const typename C::Params& params, std::vector<Array> inputs, const Shape& shape) {
  return apply_computation(std::make_shared<Call<C>>(params), std::move(inputs), shape);
}

}  // namespace graft::detail
