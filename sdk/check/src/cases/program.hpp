// What the trials of Map and Reduce share.
#pragma once

#include <fmt/core.h>

#include <graft/capabilities/map.hpp>

#include "generators.hpp"

namespace graft::check {

/// Such as "%0 = float32 input 0, %1 = float32 exp %0, output %1".
inline std::string describe(const MapProgram& program) {
  std::string text;
  for (std::size_t i = 0; i < program.instruction_count; ++i) {
    const Instruction& instruction = program.instructions[i];
    const OpcodeInfo& info = opcode_info(opcode_of(instruction));
    text += fmt::format("%{} = {} {}", i, name_of(result_of(instruction)), info.name);
    for (const int argument : std::span(instruction.arguments, info.arity)) {
      text += fmt::format(" %{}", argument);
    }
    if (info.opcode == Opcode::constant && is_float(result_of(instruction))) {
      text += fmt::format(" {}", instruction.immediate.real);
    } else if (info.arity == 0 && info.opcode != Opcode::index) {
      text += fmt::format(" {}", instruction.immediate.integer);
    }
    text += ", ";
  }
  text += "output";
  for (const int output : std::span(program.outputs, program.output_count)) {
    text += fmt::format(" %{}", output);
  }
  return text;
}

/// A program in the making, with the data for its inputs.
struct Draft : MapBuilder {
  explicit Draft(const Shape& extents) : shape(extents) {}

  MapValue input(DType dtype, const Values& values, const std::optional<Shape>& stored = {}) {
    operands.push_back({dtype, shape, values, stored});
    return MapBuilder::input(dtype);
  }

  /// Adds it as a Map, once it has its outputs.
  void add_to(Trials& trials, const std::string& label, unsigned coverage,
              const Accuracy& accuracy = {}) const {
    Trial trial{label, operands, accuracy, coverage, describe(program())};
    for (std::size_t i = 0; i < program().output_count; ++i) {
      trial.operands.push_back({output_dtype(program(), i), shape});
    }
    trials.add<Map>(program(), std::move(trial));
  }

  Shape shape;
  std::vector<Data> operands;
};

}  // namespace graft::check
