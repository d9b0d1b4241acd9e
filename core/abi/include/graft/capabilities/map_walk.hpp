#pragma once

#include <graft/capabilities/map_builder.hpp>

namespace graft {

/// The value of each of a program's instructions, in any terms: `step(instruction, arguments)`
/// gives each but the inputs.
template <class Value, class Step>
std::vector<Value> walk_program(const MapProgram& program, std::span<const Value> inputs,
                                const Step& step) {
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
  return values;
}

/// Adds a program's instructions to another's, and returns its first output.
inline MapValue splice(MapBuilder& builder, const MapProgram& program,
                       std::span<const MapValue> inputs) {
  const auto emit = [&](const Instruction& instruction, std::span<const MapValue> arguments) {
    return builder.emit(opcode_of(instruction), result_of(instruction), arguments,
                        instruction.immediate);
  };
  return walk_program(program, inputs, emit)[program.outputs[0]];
}

}  // namespace graft
