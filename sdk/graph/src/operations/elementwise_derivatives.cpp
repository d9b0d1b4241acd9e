#include <graft/graph/elementwise.hpp>

#include "operations/elementwise.hpp"

namespace graft::detail {
namespace {

/// The gradient for an operand of a minimum or maximum. A tie gives each half.
Array if_chosen(const Array& operand, const Array& other, const Array& chosen, const Array& dy) {
  return where(operand == other, dy * 0.5, where(operand == chosen, dy, 0));
}

}  // namespace

// Only floats have gradients, so the opcodes that give or take none never get here.
Array Elementwise::pull_back(const Array& result, const Array& cotangent, std::size_t input) const {
  const Array& y = result;
  const Array& dy = cotangent;
  const Array& x = input_of(result, input);
  const auto other = [&] { return input_of(result, 1 - input); };
  // clang-format off
  switch (opcode) {
    case Opcode::cast: return cast(dy, x.dtype());
    case Opcode::where: return input == 1 ? where(input_of(y, 0), dy, 0) : where(input_of(y, 0), 0, dy);
    case Opcode::negate: return -dy;
    case Opcode::abs: return where(x < 0, -dy, where(x == 0, 0, dy));
    case Opcode::add: return dy;
    case Opcode::subtract: return input == 0 ? dy : -dy;
    case Opcode::multiply: return dy * other();
    case Opcode::divide: return input == 0 ? dy / other() : -dy * y / x;
    case Opcode::minimum:
    case Opcode::maximum: return if_chosen(x, other(), y, dy);
    case Opcode::floor: return {};
    case Opcode::sqrt: return dy / (2 * y);
    case Opcode::exp: return dy * y;
    case Opcode::log: return dy / x;
    default: return Operation::pull_back(result, cotangent, input);
  }
  // clang-format on
}

}  // namespace graft::detail
