#pragma once

#include <graft/plugin.hpp>

#include "arithmetic.hpp"

namespace graft::reference {

/// Calls `function(position)` in row-major order for each position from `first` on, `extents` of
/// them along each axis.
template <class Function>
void for_each_position(const Dims& first, const Shape& extents, const Function& function) {
  Dims position = first;
  for (std::int64_t left = element_count(extents); left > 0; --left) {
    function(position);
    for (std::size_t axis = extents.size(); axis-- > 0;) {
      if (++position[axis] < first[axis] + extents[axis]) break;
      position[axis] = first[axis];
    }
  }
}

template <class Function>
void for_each_position(const Shape& shape, const Function& function) {
  for_each_position(Dims::filled(shape.size(), 0), shape, function);
}

inline std::int64_t offset_of(const Dims& position, const Strides& strides) {
  std::int64_t offset = 0;
  for (std::size_t axis = 0; axis < position.size(); ++axis) {
    offset += position[axis] * strides[axis];
  }
  return offset;
}

/// Runs a Map program for one element at a time.
class Interpreter {
 public:
  /// The result of each instruction.
  using Values = std::array<Number, GRAFT_MAP_MAX_INSTRUCTIONS>;

  static plugin::Support supports(const MapProgram& program) {
    for (const Instruction& instruction : instructions_of(program)) {
      if (!is_known(opcode_of(instruction))) {
        return {.reason = "opcode " + std::to_string(instruction.opcode) + " is unknown"};
      }
    }
    return {.accepted = true};
  }

  /// `operands` start with the program's inputs, and the first has the shape that it runs over.
  Interpreter(const MapProgram& program, const std::vector<Operand>& operands)
      : program_(program),
        operands_(operands),
        row_major_(Layout::dense(DType::i64, operands[0].shape).strides) {}

  void evaluate(const plugin::Call& call, const Dims& position, Values& values) const {
    const auto read = [&](std::size_t input) {
      const Operand& operand = operands_[input];
      return load(operand.dtype, call.data<const void>(input),
                  offset_of(position, operand.strides));
    };
    evaluate(read, position, values);
  }

  /// Likewise, with `read(number)` giving each input.
  template <std::invocable<std::size_t> Read>
  void evaluate(const Read& read, const Dims& position, Values& values) const {
    for (std::size_t i = 0; i < program_.instruction_count; ++i) {
      const Instruction& instruction = program_.instructions[i];
      values[i] = opcode_of(instruction) == Opcode::input ? read(instruction.immediate.integer)
                                                          : value_of(instruction, position, values);
    }
  }

 private:
  Number value_of(const Instruction& instruction, const Dims& position,
                  const Values& values) const {
    const DType dtype = result_of(instruction);
    const graft_immediate& immediate = instruction.immediate;
    const auto argument = [&](std::size_t i) { return values[instruction.arguments[i]]; };
    const auto argument_dtype = [&] {
      return result_of(program_.instructions[instruction.arguments[0]]);
    };
    switch (opcode_of(instruction)) {
      case Opcode::constant:
        return narrowed(dtype, is_float(dtype) ? Number{.real = immediate.real}
                                               : Number{.integer = immediate.integer});
      case Opcode::index:
        return {.integer = offset_of(position, row_major_)};
      case Opcode::coordinate:
        return {.integer = position[immediate.integer]};
      case Opcode::cast:
        return cast(argument_dtype(), dtype, argument(0));
      case Opcode::where:
        return argument(argument(0).integer != 0 ? 1 : 2);
      default:
        return narrowed(dtype,
                        apply(opcode_of(instruction), argument_dtype(), argument(0), argument(1)));
    }
  }

  MapProgram program_;
  std::vector<Operand> operands_;
  Strides row_major_;
};

}  // namespace graft::reference
