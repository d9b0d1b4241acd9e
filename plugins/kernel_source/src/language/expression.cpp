#include "language/expression.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <graft/kernel_source/generate.hpp>

#include "language/arithmetic.hpp"

namespace graft::kernel_source {
namespace {

std::string position_name(std::size_t value) { return fmt::format("position{}", value); }

std::string instruction_text(KernelWriter& writer, const MapProgram& program, std::size_t number,
                             const StreamReader& read) {
  const Instruction& instruction = program.instructions[number];
  const auto argument = [&](std::size_t i) { return value_name(instruction.arguments[i]); };
  const DType argument_dtype = result_of(program.instructions[instruction.arguments[0]]);
  switch (opcode_of(instruction)) {
    case Opcode::input:
      return read(input_name(instruction.immediate.integer));
    case Opcode::constant: {
      std::string name = fmt::format("constant{}", number);
      writer.constant(name, result_of(instruction), instruction.immediate);
      return name;
    }
    case Opcode::index:
    case Opcode::coordinate:
      return read(position_name(number));
    case Opcode::cast:
      return cast_text(argument_dtype, result_of(instruction), argument(0));
    case Opcode::where:
      return fmt::format("{} ? {} : {}", argument(0), argument(1), argument(2));
    default:
      return operation_text(opcode_of(instruction), argument_dtype, argument(0), argument(1));
  }
}

}  // namespace

Streams Expression::streams(const Shape& shape) const {
  Streams streams;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    streams[input_name(i)] = inputs[i].strides;
  }
  for (std::size_t i = 0; i < program.instruction_count; ++i) {
    const Instruction& instruction = program.instructions[i];
    if (opcode_of(instruction) == Opcode::index) {
      streams[position_name(i)] = Layout::dense(DType::i64, shape).strides;
    } else if (opcode_of(instruction) == Opcode::coordinate) {
      Strides& strides = streams[position_name(i)] = Dims::filled(shape.size(), 0);
      strides[instruction.immediate.integer] = 1;
    }
  }
  return streams;
}

std::string input_name(std::size_t input) { return fmt::format("input{}", input); }
bool is_input(const std::string& stream) { return stream.starts_with("input"); }

std::string element_text(const std::string& stream, const std::string& offset) {
  return is_input(stream) ? fmt::format("{}[{}]", stream, offset) : offset;
}

std::string program_text(KernelWriter& writer, const MapProgram& program,
                         const StreamReader& read) {
  std::string text;
  for (std::size_t i = 0; i < program.instruction_count; ++i) {
    text += fmt::format("    const {} {} = {};\n", type_of(result_of(program.instructions[i])),
                        value_name(i), instruction_text(writer, program, i, read));
  }
  return text;
}

std::string value_name(std::size_t value) { return fmt::format("v{}", value); }

std::string output_text(const MapProgram& program, std::size_t output) {
  return value_name(program.outputs[output]);
}

std::string objection(std::span<const Operand> operands, const MapProgram& program,
                      const Target& target) {
  bool needs_float64 = std::ranges::any_of(operands, &Layout::is<double>);
  for (const Instruction& instruction : instructions_of(program)) {
    if (!is_known(opcode_of(instruction))) {
      return fmt::format("opcode {} is unknown", instruction.opcode);
    }
    needs_float64 = needs_float64 || result_of(instruction) == DType::f64;
  }
  if (!needs_float64 || target.has_float64) return {};
  return fmt::format("device \"{}\" has no float64", target.device_name);
}

}  // namespace graft::kernel_source
