#pragma once

#include <graft/abi/params/map.h>

#include <graft/types/dtype.hpp>
#include <iterator>

namespace graft {

/// An instruction of a Map program; graft/abi/params/map.h gives each one's meaning.
enum class Opcode : std::uint8_t {
  input = GRAFT_OP_INPUT,
  constant = GRAFT_OP_CONSTANT,
  index = GRAFT_OP_INDEX,
  coordinate = GRAFT_OP_COORDINATE,
  cast = GRAFT_OP_CAST,
  where = GRAFT_OP_WHERE,
  negate = GRAFT_OP_NEGATE,
  abs = GRAFT_OP_ABS,
  add = GRAFT_OP_ADD,
  subtract = GRAFT_OP_SUBTRACT,
  multiply = GRAFT_OP_MULTIPLY,
  divide = GRAFT_OP_DIVIDE,
  minimum = GRAFT_OP_MINIMUM,
  maximum = GRAFT_OP_MAXIMUM,
  floor = GRAFT_OP_FLOOR,
  sqrt = GRAFT_OP_SQRT,
  exp = GRAFT_OP_EXP,
  log = GRAFT_OP_LOG,
  tanh = GRAFT_OP_TANH,
  sigmoid = GRAFT_OP_SIGMOID,
  equal = GRAFT_OP_EQUAL,
  not_equal = GRAFT_OP_NOT_EQUAL,
  less = GRAFT_OP_LESS,
  less_equal = GRAFT_OP_LESS_EQUAL,
  bit_and = GRAFT_OP_AND,
  bit_or = GRAFT_OP_OR,
  bit_xor = GRAFT_OP_XOR,
  bit_not = GRAFT_OP_NOT,
  shift_left = GRAFT_OP_SHIFT_LEFT,
  shift_right = GRAFT_OP_SHIFT_RIGHT,
  sin = GRAFT_OP_SIN,
  cos = GRAFT_OP_COS,
  log1p = GRAFT_OP_LOG1P,
  expm1 = GRAFT_OP_EXPM1,
  erf = GRAFT_OP_ERF,
  round = GRAFT_OP_ROUND,
  atan2 = GRAFT_OP_ATAN2,
  pow = GRAFT_OP_POW,
  fmod = GRAFT_OP_FMOD,
};

/// The typing rule and the accuracy of an opcode.
struct OpcodeInfo {
  enum Kinds : unsigned { kBools = 1, kIntegers = 2, kFloats = 4, kHalves = 8 };
  static constexpr unsigned kNumbers = kIntegers | kFloats;
  static constexpr unsigned kValues = kBools | kNumbers;

  Opcode opcode;
  std::string_view name;
  std::size_t arity;
  unsigned kinds;  ///< Of its last argument, or of its result if it has no argument.
  bool compares = false;
  /// The most that a normal result may be off by, in units of its last place. At 0 it is exact or
  /// correctly rounded. The larger bounds are OpenCL's, so that a device can use its own functions.
  int ulps = 0;

  constexpr bool takes(DType dtype) const {
    if (dtype == DType::boolean) return (kinds & kBools) != 0;
    if (is_integer(dtype)) return (kinds & kIntegers) != 0;
    return (kinds & (is_half(dtype) ? kHalves : kFloats)) != 0;
  }
};

/// Every opcode, in numerical order.
inline constexpr OpcodeInfo kOpcodes[] = {
    {Opcode::input, "input", 0, OpcodeInfo::kValues | OpcodeInfo::kHalves},
    {Opcode::constant, "constant", 0, OpcodeInfo::kValues},
    {Opcode::index, "index", 0, OpcodeInfo::kIntegers},
    {Opcode::coordinate, "coordinate", 0, OpcodeInfo::kIntegers},
    {Opcode::cast, "cast", 1, OpcodeInfo::kValues | OpcodeInfo::kHalves},
    {Opcode::where, "where", 3, OpcodeInfo::kValues},
    {Opcode::negate, "negate", 1, OpcodeInfo::kNumbers},
    {Opcode::abs, "abs", 1, OpcodeInfo::kNumbers},
    {Opcode::add, "add", 2, OpcodeInfo::kNumbers},
    {Opcode::subtract, "subtract", 2, OpcodeInfo::kNumbers},
    {Opcode::multiply, "multiply", 2, OpcodeInfo::kNumbers},
    {Opcode::divide, "divide", 2, OpcodeInfo::kNumbers},
    {Opcode::minimum, "minimum", 2, OpcodeInfo::kNumbers},
    {Opcode::maximum, "maximum", 2, OpcodeInfo::kNumbers},
    {Opcode::floor, "floor", 1, OpcodeInfo::kFloats},
    {Opcode::sqrt, "sqrt", 1, OpcodeInfo::kFloats},
    {Opcode::exp, "exp", 1, OpcodeInfo::kFloats, false, 4},
    {Opcode::log, "log", 1, OpcodeInfo::kFloats, false, 4},
    {Opcode::tanh, "tanh", 1, OpcodeInfo::kFloats, false, 4},
    {Opcode::sigmoid, "sigmoid", 1, OpcodeInfo::kFloats, false, 4},
    {Opcode::equal, "equal", 2, OpcodeInfo::kValues, true},
    {Opcode::not_equal, "not_equal", 2, OpcodeInfo::kValues, true},
    {Opcode::less, "less", 2, OpcodeInfo::kValues, true},
    {Opcode::less_equal, "less_equal", 2, OpcodeInfo::kValues, true},
    {Opcode::bit_and, "and", 2, OpcodeInfo::kBools | OpcodeInfo::kIntegers},
    {Opcode::bit_or, "or", 2, OpcodeInfo::kBools | OpcodeInfo::kIntegers},
    {Opcode::bit_xor, "xor", 2, OpcodeInfo::kBools | OpcodeInfo::kIntegers},
    {Opcode::bit_not, "not", 1, OpcodeInfo::kBools | OpcodeInfo::kIntegers},
    {Opcode::shift_left, "shift_left", 2, OpcodeInfo::kIntegers},
    {Opcode::shift_right, "shift_right", 2, OpcodeInfo::kIntegers},
    {Opcode::sin, "sin", 1, OpcodeInfo::kFloats, false, 4},
    {Opcode::cos, "cos", 1, OpcodeInfo::kFloats, false, 4},
    {Opcode::log1p, "log1p", 1, OpcodeInfo::kFloats, false, 4},
    {Opcode::expm1, "expm1", 1, OpcodeInfo::kFloats, false, 4},
    {Opcode::erf, "erf", 1, OpcodeInfo::kFloats, false, 16},
    {Opcode::round, "round", 1, OpcodeInfo::kFloats},
    {Opcode::atan2, "atan2", 2, OpcodeInfo::kFloats, false, 6},
    {Opcode::pow, "pow", 2, OpcodeInfo::kFloats, false, 16},
    {Opcode::fmod, "fmod", 2, OpcodeInfo::kFloats},
};

/// Whether these headers know the opcode. A newer host may send one that they do not.
constexpr bool is_known(Opcode opcode) {
  return opcode >= Opcode::input && static_cast<std::size_t>(opcode) <= std::size(kOpcodes);
}

constexpr const OpcodeInfo& opcode_info(Opcode opcode) {
  if (!is_known(opcode)) throw ShapeError("unknown opcode");
  return kOpcodes[static_cast<std::size_t>(opcode) - GRAFT_OP_INPUT];
}

}  // namespace graft
