// Each opcode's rule from sdk/scalar, applied to arrays.
#include <graft/graph/elementwise.hpp>
#include <graft/scalar/rules.hpp>

#include "operations/elementwise.hpp"

namespace graft::detail {

// Only floats have gradients, so the opcodes that give or take none never get here.
Array Elementwise::pull_back(const Array& result, const Array& cotangent, std::size_t input) const {
  namespace rules = scalar::rules;
  const Array& first = input_of(result, 0);
  const auto unary = [&](const auto& rule) -> Array {
    return rule(rules::Unary<Array>{first, result, cotangent});
  };
  const auto binary = [&](const auto& both) -> Array {
    const rules::Binary<Array> at{first, input_of(result, 1), result, cotangent};
    return input == 0 ? both.first(at) : both.second(at);
  };
  // clang-format off
  switch (opcode) {
    case Opcode::cast: return cast(cotangent, first.dtype());
    case Opcode::where: return input == 1 ? where(first, cotangent, 0) : where(first, 0, cotangent);
    case Opcode::floor:
    case Opcode::round: return {};
    case Opcode::negate: return unary(rules::kNegate);
    case Opcode::abs: return unary(rules::kAbs);
    case Opcode::sqrt: return unary(rules::kSqrt);
    case Opcode::exp: return unary(rules::kExp);
    case Opcode::log: return unary(rules::kLog);
    case Opcode::expm1: return unary(rules::kExpm1);
    case Opcode::log1p: return unary(rules::kLog1p);
    case Opcode::tanh: return unary(rules::kTanh);
    case Opcode::sigmoid: return unary(rules::kSigmoid);
    case Opcode::erf: return unary(rules::kErf);
    case Opcode::sin: return unary(rules::kSin);
    case Opcode::cos: return unary(rules::kCos);
    case Opcode::add: return binary(rules::kAdd);
    case Opcode::subtract: return binary(rules::kSubtract);
    case Opcode::multiply: return binary(rules::kMultiply);
    case Opcode::divide: return binary(rules::kDivide);
    case Opcode::minimum:
    case Opcode::maximum: return binary(rules::kChoice);
    case Opcode::atan2: return binary(rules::kAtan2);
    case Opcode::pow: return binary(rules::kPow);
    case Opcode::fmod: return binary(rules::kFmod);
    default: return Operation::pull_back(result, cotangent, input);
  }
  // clang-format on
}

}  // namespace graft::detail
