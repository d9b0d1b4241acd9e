#pragma once

#include <graft/capabilities/map_builder.hpp>

namespace graft {

/// Runs a program for each element. Operands are its inputs, then its outputs, all of one shape.
struct Map : Capability<MapProgram> {
  static constexpr std::string_view id = "graft.map/1";
  static constexpr bool in_place = true;

  struct Operands {
    std::vector<Operand> inputs, outputs;
  };

  static std::vector<Role> roles_for(const Params& program) {
    return program_roles(program, program.output_count);
  }

  static Operands name_operands(const Params& program, std::span<const Operand> all) {
    const auto first_output = all.begin() + program.input_count;
    return {{all.begin(), first_output}, {first_output, all.end()}};
  }

  static void check(const Params& program, const Operands& operands) {
    const Shape& shape = operands.outputs[0].shape;
    check_program(program, operands.inputs, shape);
    for (std::size_t i = 0; i < operands.outputs.size(); ++i) {
      expect(operands.outputs[i].shape == shape, "outputs need one shape");
      expect(operands.outputs[i].dtype == output_dtype(program, i),
             "each output needs the dtype that the program gives");
    }
  }

  static std::size_t used_bytes(const Params& program) { return used_bytes_of(program); }
  static Example<Params> example(DType dtype) { return {identity_program(dtype), {{4}, {4}}}; }
};

}  // namespace graft
