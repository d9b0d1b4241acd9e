#include <graft/graph/elementwise.hpp>
#include <numbers>

#include "operations/elementwise.hpp"

namespace graft::detail {
namespace {

/// The gradient for an operand of a minimum or maximum. A tie gives each half.
Array if_chosen(const Array& operand, const Array& other, const Array& chosen, const Array& dy) {
  return where(operand == other, dy * 0.5, where(operand == chosen, dy, 0));
}

/// Zero for an exponent of zero, even at a base of zero.
Array slope_in_base(const Array& base, const Array& exponent) {
  return exponent * pow(base, where(exponent == 0, 1, exponent - 1));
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
    case Opcode::floor:
    case Opcode::round: return {};
    case Opcode::sqrt: return dy / (2 * y);
    case Opcode::exp: return dy * y;
    case Opcode::log: return dy / x;
    case Opcode::expm1: return dy * exp(x);
    case Opcode::log1p: return dy / (1 + x);
    case Opcode::erf: return dy * (2 * std::numbers::inv_sqrtpi * exp(-square(x)));
    case Opcode::sin: return dy * cos(x);
    case Opcode::cos: return dy * -sin(x);
    case Opcode::atan2: return dy * (input == 0 ? other() : -other()) / (square(x) + square(other()));
    case Opcode::pow: return dy * (input == 0 ? slope_in_base(x, other()) : y * log(where(other() == 0, 1, other())));
    case Opcode::fmod: return input == 0 ? dy : dy * round((y - other()) / x);
    default: return Operation::pull_back(result, cotangent, input);
  }
  // clang-format on
}

}  // namespace graft::detail
