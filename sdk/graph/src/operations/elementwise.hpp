#pragma once

#include "node.hpp"

namespace graft::detail {

/// Whether the opcode picks among values, so that its derivative picks too.
inline bool is_choice(Opcode opcode) {
  return opcode == Opcode::where || opcode == Opcode::minimum || opcode == Opcode::maximum ||
         opcode == Opcode::abs;
}

/// One instruction of a Map.
struct Elementwise final : Computation {
  explicit Elementwise(Opcode code, graft_immediate value = {}) : opcode(code), immediate(value) {}

  std::string name() const override { return std::string(opcode_info(opcode).name); }
  std::string attributes() const override { return bytes_of(immediate); }
  Array pull_back(const Array& result, const Array& cotangent, std::size_t input) const override;
  bool may_mask() const override { return is_choice(opcode); }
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

/// A program's first output, as operations on arrays of one shape.
Array expand(const MapProgram& program, std::span<const Array> inputs);

/// Int64: each element's row-major position in the shape, or its position along one axis.
Array positions(const Shape& shape);
Array coordinates(const Shape& shape, std::size_t axis);

/// Halves as float32, and anything else as it is.
Array widened(const Array& x);

}  // namespace graft::detail
