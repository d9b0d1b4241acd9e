#pragma once

#include <graft/abi/params/reduce.h>

#include <bit>
#include <graft/capabilities/map_builder.hpp>

namespace graft {

enum class Reduction : std::uint32_t {
  sum = GRAFT_REDUCE_SUM,
  product = GRAFT_REDUCE_PRODUCT,
  min = GRAFT_REDUCE_MIN,
  max = GRAFT_REDUCE_MAX,
  argmin = GRAFT_REDUCE_ARGMIN,
  argmax = GRAFT_REDUCE_ARGMAX,
};

constexpr bool gives_position(Reduction reduction) {
  return reduction == Reduction::argmin || reduction == Reduction::argmax;
}

/// Reduces the output of a Map program over some axes. Operands are the program's inputs, at least
/// one, then y, whose reduced axes have extent 1.
struct Reduce : Capability<graft_reduce_params> {
  static constexpr std::string_view id = "graft.reduce/1";

  struct Operands {
    std::vector<Operand> inputs;
    Operand y;
  };

  /// `axes` count from the start.
  static Params over(Reduction reduction, const Axes& axes, const MapProgram& prologue) {
    Params params{static_cast<std::uint32_t>(reduction), 0, prologue};
    for (const std::int64_t axis : axes) {
      if (axis < 0 || axis >= GRAFT_MAX_RANK) throw ShapeError("reduce: axes count from 0 to 7");
      params.axes |= 1U << axis;
    }
    return params;
  }

  static bool reduces(const Params& params, std::size_t axis) {
    return ((params.axes >> axis) & 1) != 0;
  }

  static Shape output_shape(const Params& params, Shape shape) {
    const auto reduction = Reduction{params.reduction};
    expect(reduction >= Reduction::sum && reduction <= Reduction::argmax, "unknown reduction");
    expect(params.axes >> shape.size() == 0, "the axes must be axes of the input");
    expect(!gives_position(reduction) || std::has_single_bit(params.axes),
           "argmin and argmax take one axis");
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (!reduces(params, axis)) continue;
      expect(shape[axis] > 0 || reduction <= Reduction::product, "an empty axis has no extreme");
      shape[axis] = 1;
    }
    return shape;
  }

  static std::vector<Role> roles_for(const Params& params) {
    expect(params.prologue.input_count >= 1 && params.prologue.output_count == 1,
           "the prologue needs an input, and one output");
    return program_roles(params.prologue, 1);
  }

  static Operands name_operands(const Params& /*params*/, std::span<const Operand> all) {
    return {{all.begin(), all.end() - 1}, all.back()};
  }

  static void check(const Params& params, const Operands& operands) {
    const Shape& shape = operands.inputs[0].shape;
    check_program(params.prologue, operands.inputs, shape);
    expect(operands.y.shape == output_shape(params, shape),
           "the output needs the input's shape, with 1 on each reduced axis");
    const auto reduction = Reduction{params.reduction};
    const DType dtype = output_dtype(params.prologue, 0);
    expect(!is_half(dtype), "halves must be cast to float32 first");
    expect(dtype != DType::boolean || reduction > Reduction::product,
           "bools must be cast to a number first");
    expect(operands.y.dtype == (gives_position(reduction) ? DType::i64 : dtype),
           "the output needs the dtype of what is reduced, or int64 for a position");
  }

  static EmptyResult empty_result(const Params& params) {
    return {.fill = Reduction{params.reduction} == Reduction::product ? 1.0 : 0.0};
  }

  static std::size_t used_bytes(const Params& params) {
    return offsetof(Params, prologue) + used_bytes_of(params.prologue);
  }

  static Example<Params> example(DType dtype) {
    return {over(Reduction::max, {1}, identity_program(dtype)), {{2, 4}, {2, 1}}};
  }
};

}  // namespace graft
