#include "product/ending.hpp"

#include <cmath>

namespace graft::native {
namespace {

/// Takes instructions off the end of a program.
class Peeler {
 public:
  explicit Peeler(const MapProgram& program) : program_(program), last_(program.outputs[0]) {}

  /// Takes the last one if it has this opcode and an argument that `fits`. Then the other argument
  /// is the last.
  template <class Fits>
  const Instruction* peel(Opcode opcode, Fits fits) {
    const Instruction& last = program_.instructions[last_];
    if (opcode_of(last) != opcode) return nullptr;
    for (const std::size_t side : {0, 1}) {
      const Instruction& argument = program_.instructions[last.arguments[side]];
      if (!fits(argument)) continue;
      last_ = last.arguments[1 - side];
      return &argument;
    }
    return nullptr;
  }

  /// Likewise for the sum with an input, other than the first, whose operand `fits`.
  template <class Fits>
  std::optional<std::size_t> peel_term(std::span<const Operand> inputs, Fits fits) {
    const Instruction* const term = peel(Opcode::add, [&](const Instruction& argument) {
      return opcode_of(argument) == Opcode::input && argument.immediate.integer != 0 &&
             fits(inputs[argument.immediate.integer]);
    });
    if (term == nullptr) return std::nullopt;
    return term->immediate.integer;
  }

  /// Likewise for the minimum or maximum with a constant number, which it returns.
  std::optional<double> peel_bound(Opcode opcode) {
    const Instruction* const bound = peel(opcode, [](const Instruction& argument) {
      return opcode_of(argument) == Opcode::constant && !std::isnan(argument.immediate.real);
    });
    if (bound == nullptr) return std::nullopt;
    return bound->immediate.real;
  }

  bool has_reached_first_input() const {
    const Instruction& last = program_.instructions[last_];
    return opcode_of(last) == Opcode::input && last.immediate.integer == 0;
  }

 private:
  const MapProgram& program_;
  std::size_t last_;
};

/// Whether `term` has the stride that `wanted` gives for each axis that is longer than 1.
template <class Wanted>
bool has_strides(const Layout& term, Wanted wanted) {
  for (std::size_t axis = 0; axis < term.rank(); ++axis) {
    if (term.shape[axis] > 1 && term.strides[axis] != wanted(axis)) return false;
  }
  return true;
}

/// Whether `term` is consecutive along the axis of c with this extent and stride, and repeats along
/// the others.
bool runs_along(const Layout& term, const Layout& c, Index extent, Index stride) {
  for (std::size_t own = 0; own < c.rank(); ++own) {
    if (c.shape[own] != extent || c.strides[own] != stride) continue;
    return has_strides(term, [&](std::size_t axis) { return axis == own ? 1 : 0; });
  }
  return false;
}

template <class IsColumnBias, class IsRowBias>
std::optional<EndingPlan> match(const Problem<Map>& epilogue, IsColumnBias is_column_bias,
                                IsRowBias is_row_bias) {
  const Layout& c = epilogue.outputs[0];
  Peeler peeler(epilogue.params);
  EndingPlan plan;
  plan.most = peeler.peel_bound(Opcode::minimum).value_or(plan.most);
  plan.least = peeler.peel_bound(Opcode::maximum).value_or(plan.least);
  plan.residual = peeler.peel_term(epilogue.inputs, [&](const Layout& term) {
    return has_strides(term, [&](std::size_t axis) { return c.strides[axis]; });
  });
  plan.column_bias = peeler.peel_term(epilogue.inputs, is_column_bias);
  plan.row_bias = peeler.peel_term(epilogue.inputs, is_row_bias);
  if (!peeler.has_reached_first_input()) return std::nullopt;
  return plan;
}

}  // namespace

std::optional<EndingPlan> EndingPlan::of(const Problem<Map>& epilogue, const Mapping& mapping) {
  if (mapping.stages_c || mapping.form == Form::dot) return std::nullopt;
  const Layout& c = epilogue.outputs[0];
  const Nest& rows = mapping.rows;
  const auto is_column_bias = [&](const Layout& term) {
    return mapping.columns.nest.size() == 1 && runs_along(term, c, mapping.columns.run, 1);
  };
  const auto is_row_bias = [&](const Layout& term) {
    return rows.size() == 1 && runs_along(term, c, rows[0].extent, rows[0].strides[kC]);
  };
  return match(epilogue, is_column_bias, is_row_bias);
}

std::optional<EndingPlan> EndingPlan::along_channels(const Problem<Map>& epilogue) {
  const auto is_column_bias = [](const Layout& term) {
    return has_strides(term, [](std::size_t axis) { return axis == 1 ? 1 : 0; });
  };
  return match(epilogue, is_column_bias, [](const Layout& /*term*/) { return false; });
}

Ending EndingPlan::bound_to(const graft_buffer* operands) const {
  const auto address = [&](std::optional<std::size_t> operand) {
    return operand ? plugin::address_of<const std::byte>(operands[*operand]) : nullptr;
  };
  return {address(0), address(row_bias), address(column_bias), address(residual), least, most};
}

}  // namespace graft::native
