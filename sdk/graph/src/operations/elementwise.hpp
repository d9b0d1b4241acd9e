#pragma once

#include "node.hpp"

namespace graft::detail {

/// One instruction of a Map.
struct Elementwise final : Computation {
  explicit Elementwise(Opcode code, graft_immediate value = {}) : opcode(code), immediate(value) {}

  std::string name() const override { return std::string(opcode_info(opcode).name); }
  std::string attributes() const override { return bytes_of(immediate); }
  Array pull_back(const Array& result, const Array& cotangent, std::size_t input) const override;
  AnyProblem problem(std::vector<Operand> operands) const override;
  std::size_t map_length() const override { return 1; }
  MapValue emit(MapBuilder& builder, std::span<const MapValue> inputs, DType dtype) const override {
    return builder.emit(opcode, dtype, inputs, immediate);
  }

  Opcode opcode;
  graft_immediate immediate;
};

/// Whether it gives one number everywhere. Such a value needs no memory where a Map reads it.
inline bool is_literal(const Operation& operation) {
  const auto* elementwise = operation.as<Elementwise>();
  return elementwise != nullptr && elementwise->opcode == Opcode::constant;
}

/// The Map in which a computation stands alone. `operands` are its inputs and then its result.
AnyProblem map_problem(const Computation& computation, std::vector<Operand> operands);

/// A program's first output, with `step(instruction, arguments)` giving each value but the inputs.
template <class Value, class Step>
Value interpret(const MapProgram& program, std::span<const Value> inputs, const Step& step) {
  std::vector<Value> values;
  for (const Instruction& instruction : instructions_of(program)) {
    const Opcode opcode = opcode_of(instruction);
    std::vector<Value> arguments;
    for (const std::size_t value : std::span(instruction.arguments, opcode_info(opcode).arity)) {
      arguments.push_back(values[value]);
    }
    values.push_back(opcode == Opcode::input ? inputs[instruction.immediate.integer]
                                             : step(instruction, arguments));
  }
  return values[program.outputs[0]];
}

/// A program's first output, as operations on arrays of one shape.
Array expand(const MapProgram& program, std::span<const Array> inputs);

/// Int64: each element's row-major position in the shape, or its position along one axis.
Array positions(const Shape& shape);
Array coordinates(const Shape& shape, std::size_t axis);

/// Halves as float32, and anything else as it is.
Array widened(const Array& x);

}  // namespace graft::detail
