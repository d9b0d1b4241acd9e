#pragma once

#include <graft/capabilities/capability.hpp>
#include <graft/capabilities/opcode.hpp>
#include <string>

namespace graft {

using MapProgram = graft_map_program;
using Instruction = graft_instruction;

inline Opcode opcode_of(const Instruction& instruction) { return Opcode{instruction.opcode}; }
inline DType result_of(const Instruction& instruction) { return DType{instruction.dtype}; }

inline std::span<const Instruction> instructions_of(const MapProgram& program) {
  return {program.instructions, program.instruction_count};
}

inline DType output_dtype(const MapProgram& program, std::size_t output) {
  return result_of(program.instructions[program.outputs[output]]);
}

/// The size of a program without its unused instructions.
inline std::size_t used_bytes_of(const MapProgram& program) {
  const bool fits = program.instruction_count <= GRAFT_MAP_MAX_INSTRUCTIONS;
  const std::size_t unused = fits ? GRAFT_MAP_MAX_INSTRUCTIONS - program.instruction_count : 0;
  return sizeof(MapProgram) - unused * sizeof(Instruction);
}

/// The dtype that an opcode gives for these arguments. Throws if it does not take them.
/// `stated` is the result of an opcode that its arguments do not settle: a cast or a source.
inline DType result_dtype(Opcode opcode, std::span<const DType> arguments, DType stated) {
  const OpcodeInfo& info = opcode_info(opcode);
  const DType operand = arguments.empty() ? stated : arguments.back();
  bool valid = arguments.size() == info.arity && info.takes(operand);
  if (opcode == Opcode::index || opcode == Opcode::coordinate) valid = stated == DType::i64;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    valid = valid && arguments[i] == (opcode == Opcode::where && i == 0 ? DType::boolean : operand);
  }
  if (!valid) {
    std::string text = std::string(info.name) + " does not take";
    for (const DType dtype : arguments.empty() ? std::span(&stated, 1) : arguments) {
      text.append(" ").append(name_of(dtype));
    }
    throw ShapeError(text + "; cast first");
  }
  if (opcode == Opcode::cast) return stated;
  return info.compares ? DType::boolean : operand;
}

/// The roles of a program's inputs, then of `outputs` results. Throws if it exceeds the limits.
inline std::vector<Role> program_roles(const MapProgram& program, std::size_t outputs) {
  expect(program.input_count <= GRAFT_MAP_MAX_INPUTS && program.output_count >= 1 &&
             program.output_count <= GRAFT_MAP_MAX_OUTPUTS &&
             program.instruction_count <= GRAFT_MAP_MAX_INSTRUCTIONS,
         "a program has at most 24 inputs, 1 to 8 outputs and at most 128 instructions");
  std::vector<Role> roles(program.input_count, reads("input"));
  roles.resize(roles.size() + outputs, overwrites("output"));
  return roles;
}

/// Throws unless the program is well typed for these inputs, which must all have `shape`.
inline void check_program(const MapProgram& program, std::span<const Operand> inputs,
                          const Shape& shape) {
  for (const Operand& input : inputs) {
    expect(input.shape == shape, "operands need one shape; broadcast them first");
  }
  std::vector<DType> values;
  for (const Instruction& instruction : instructions_of(program)) {
    const Opcode opcode = opcode_of(instruction);
    std::vector<DType> arguments;
    for (const std::size_t value : std::span(instruction.arguments, opcode_info(opcode).arity)) {
      expect(value < values.size(), "an instruction may use only earlier values");
      arguments.push_back(values[value]);
    }
    values.push_back(result_of(instruction));
    expect(!name_of(values.back()).empty() &&
               result_dtype(opcode, arguments, values.back()) == values.back(),
           "an instruction's dtype must follow from its arguments");
    const auto number = static_cast<std::uint64_t>(instruction.immediate.integer);
    if (opcode == Opcode::input) {
      expect(number < inputs.size() && inputs[number].dtype == values.back(),
             "each input needs the dtype that the program reads");
    } else if (opcode == Opcode::coordinate) {
      expect(number < shape.size(), "a coordinate needs an axis of the shape");
    }
  }
  for (const std::size_t value : std::span(program.outputs, program.output_count)) {
    expect(value < values.size(), "each output must be one of the program's values");
  }
}

}  // namespace graft
