#pragma once

#include <graft/abi/params/recurrence.h>

#include <graft/capabilities/map_builder.hpp>

namespace graft {

/// carries = step(carries, sequences[t]) for t = 0, 1, ..., on each element by itself. Operands are
/// the initial carries, the sequences, the last carries, and a history of each kept value.
/// Sequences and histories have the carries' shape behind one axis of steps. Pass reversed views
/// to start from the other end, and broadcast a value that every step reads.
struct Recurrence : Capability<graft_recurrence_params> {
  static constexpr std::string_view id = "graft.recurrence/1";
  static constexpr std::string_view family = "map";

  struct Operands {
    std::vector<Operand> initial, sequences, last, histories;

    /// The steps, then the carries' shape.
    const Shape& whole_shape() const {
      return (sequences.empty() ? histories : sequences)[0].shape;
    }
  };

  static std::vector<Role> roles_for(const Params& params) {
    const MapProgram& step = params.step;
    std::vector<Role> roles = program_roles(step, step.output_count);
    expect(step.output_count <= step.input_count, "the step needs an input for each carry");
    expect(params.kept_count <= GRAFT_RECURRENCE_MAX_KEPT &&
               roles.size() + params.kept_count <= GRAFT_MAX_OPERANDS,
           "it takes at most 32 operands");
    roles.resize(roles.size() + params.kept_count, overwrites("history"));
    return roles;
  }

  static Operands name_operands(const Params& params, std::span<const Operand> all) {
    const auto sequences = all.begin() + params.step.output_count;
    const auto last = all.begin() + params.step.input_count;
    const auto histories = last + params.step.output_count;
    return {{all.begin(), sequences}, {sequences, last}, {last, histories}, {histories, all.end()}};
  }

  static void check(const Params& params, const Operands& o) {
    expect(!o.sequences.empty() || !o.histories.empty(),
           "it needs a sequence or a history, to count the steps");
    const Shape& whole = o.whole_shape();
    expect(!whole.empty() && whole[0] > 0, "it needs an axis of steps, and at least one step");
    const Shape shape = whole.subrange(1, whole.size());
    std::vector<Operand> inputs = o.initial;
    for (const Operand& sequence : o.sequences) {
      expect(sequence.shape == whole, "sequences and histories need one shape");
      inputs.emplace_back(Layout::dense(sequence.dtype, shape));
    }
    check_program(params.step, inputs, shape);
    for (const Instruction& instruction : instructions_of(params.step)) {
      const Opcode opcode = opcode_of(instruction);
      expect(opcode != Opcode::index && opcode != Opcode::coordinate,
             "the step cannot ask for a position; pass it as a sequence");
    }
    check_outputs(params, o);
  }

  static std::size_t used_bytes(const Params& params) {
    return offsetof(Params, step) + used_bytes_of(params.step);
  }

  static Example<Params> example(DType dtype) {
    MapBuilder builder;
    builder.input(dtype);
    builder.output(builder.input(dtype));
    return {{0, {}, builder.program()}, {{2}, {4, 2}, {2}}};
  }

 private:
  static void check_outputs(const Params& params, const Operands& o) {
    for (std::size_t i = 0; i < o.last.size(); ++i) {
      expect(o.last[i].shape == o.initial[i].shape && o.last[i].dtype == o.initial[i].dtype &&
                 o.last[i].dtype == output_dtype(params.step, i),
             "each carry must keep its dtype and shape");
    }
    for (std::size_t i = 0; i < o.histories.size(); ++i) {
      expect(params.kept[i] < params.step.instruction_count &&
                 o.histories[i].dtype == result_of(params.step.instructions[params.kept[i]]),
             "each history needs one of the step's values, and its dtype");
      expect(o.histories[i].shape == o.whole_shape(), "sequences and histories need one shape");
    }
  }
};

}  // namespace graft
