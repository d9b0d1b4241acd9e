#include "elementwise/expression.hpp"

#include "elementwise/plain_loops.hpp"
#include "loops/workspace.hpp"

namespace graft::native {
namespace {

bool has_one_element(const Layout& layout) {
  for (std::size_t axis = 0; axis < layout.rank(); ++axis) {
    if (layout.shape[axis] > 1 && layout.strides[axis] != 0) return false;
  }
  return true;
}

/// Whether the first two arguments may change places. A fused product's may, like its sum's.
bool commutes(Opcode opcode) {
  return opcode == Opcode::add || opcode == Opcode::multiply || opcode == Opcode::minimum ||
         opcode == Opcode::maximum;
}

std::optional<Link::Kind> link_of(Opcode opcode) {
  using Kind = Link::Kind;
  // clang-format off
  switch (opcode) {
    case Opcode::negate: return Kind::negate;
    case Opcode::abs: return Kind::abs;
    case Opcode::floor: return Kind::floor;
    case Opcode::round: return Kind::round;
    case Opcode::sqrt: return Kind::sqrt;
    case Opcode::exp: return Kind::exp;
    case Opcode::log: return Kind::log;
    case Opcode::tanh: return Kind::tanh;
    case Opcode::sigmoid: return Kind::sigmoid;
    case Opcode::erf: return Kind::erf;
    case Opcode::add: return Kind::add;
    case Opcode::multiply: return Kind::multiply;
    case Opcode::subtract: return Kind::subtract;
    case Opcode::divide: return Kind::divide;
    case Opcode::minimum: return Kind::minimum;
    case Opcode::maximum: return Kind::maximum;
    case Opcode::where: return Kind::choose;
    default: return std::nullopt;
  }
  // clang-format on
}

/// Roughly the cycles that an instruction takes for one vector.
double vector_cycles(Opcode opcode) {
  const bool slow =
      opcode == Opcode::divide || opcode == Opcode::sqrt || opcode_info(opcode).ulps > 0;
  return slow ? 6 : 1.5;
}

}  // namespace

Expression::Expression(const MapProgram& program, std::span<const Operand> operands,
                       const Machine& machine)
    : outputs(program.outputs, program.outputs + program.output_count), shape(operands[0].shape) {
  for (const Operand& operand : operands) {
    streams.push_back(operand.strides);
  }
  for (const Instruction& instruction : instructions_of(program)) {
    const bool is_source = opcode_info(opcode_of(instruction)).arity == 0;
    values.push_back(is_source ? source_value(instruction, operands, machine)
                               : computed_value(program, instruction, machine));
    values.back().bytes = bytes_of(result_of(instruction));
  }
  count_readers();
  fuse_products(program, machine);
  keep_uniforms_single(program, machine);
  fuse_quantising(program, machine);
  if (can_chain(program) && !is_mostly_functions()) {
    chain = machine.wide_loops().chain(output_dtype(program, 0));
  }
  if (chain == nullptr) compose_functions(program, machine);
  estimate(program, machine);
}

Expression::Value Expression::source_value(const Instruction& instruction,
                                           std::span<const Operand> operands,
                                           const Machine& machine) {
  const Opcode opcode = opcode_of(instruction);
  const DType dtype = result_of(instruction);
  if (opcode == Opcode::constant) {
    Value value{.kind = Kind::constant, .uniform = true};
    const BlockLoop narrow = cast_loop(is_float(dtype) ? DType::f64 : DType::i64, dtype, machine);
    narrow(&value.bits, &instruction.immediate, nullptr, nullptr, 1);
    return value;
  }
  const auto number = static_cast<std::size_t>(instruction.immediate.integer);
  if (opcode == Opcode::input) {
    return {.kind = Kind::input, .uniform = has_one_element(operands[number]), .stream = number};
  }
  if (opcode == Opcode::index) {
    streams.push_back(Layout::dense(dtype, shape).strides);
  } else {
    streams.push_back(Strides::filled(shape.size(), 0));
    streams.back()[number] = 1;
  }
  return {.kind = Kind::position, .stream = streams.size() - 1};
}

Expression::Value Expression::computed_value(const MapProgram& program,
                                             const Instruction& instruction,
                                             const Machine& machine) const {
  const Opcode opcode = opcode_of(instruction);
  Value value;
  value.arguments.assign(instruction.arguments, instruction.arguments + opcode_info(opcode).arity);
  value.uniform =
      std::ranges::all_of(value.arguments, [&](std::size_t i) { return values[i].uniform; });
  const DType dtype = result_of(program.instructions[value.arguments.back()]);
  if (opcode == Opcode::cast) {
    value.loop = cast_loop(dtype, result_of(instruction), machine);
  } else if (is_float(dtype)) {
    value.loop = machine.floats(dtype).instruction(opcode);
    value.is_costly = opcode_info(opcode).ulps > 0;
    value.link = link_of(opcode);
  } else {
    value.loop = integer_loop(opcode, dtype, machine);
  }
  return value;
}

void Expression::count_readers() {
  for (const std::size_t output : outputs) {
    ++values[output].readers;
  }
  for (std::size_t i = values.size(); i-- > 0;) {
    if (values[i].readers == 0) continue;
    for (const std::size_t argument : values[i].arguments) {
      ++values[argument].readers;
    }
  }
}

void Expression::fuse_products(const MapProgram& program, const Machine& machine) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    Value& sum = values[i];
    const Instruction& instruction = program.instructions[i];
    const DType dtype = result_of(instruction);
    if (opcode_of(instruction) != Opcode::add || !is_float(dtype) || sum.readers == 0) continue;
    for (const std::size_t side : {0, 1}) {
      Value& product = values[sum.arguments[side]];
      const bool multiplies =
          opcode_of(program.instructions[sum.arguments[side]]) == Opcode::multiply;
      if (!multiplies || product.readers != 1 || product.uniform) continue;
      product.readers = 0;
      sum.loop = machine.floats(dtype).multiply_add;
      sum.link = Link::Kind::multiply_add;
      sum.arguments = {product.arguments[0], product.arguments[1], sum.arguments[1 - side]};
      break;
    }
  }
}

void Expression::keep_uniforms_single(const MapProgram& program, const Machine& machine) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    Value& value = values[i];
    if (value.kind != Kind::computed || value.uniform) continue;
    std::vector<std::size_t>& arguments = value.arguments;
    if (commutes(opcode_of(program.instructions[i])) && values[arguments[1]].uniform) {
      std::swap(arguments[0], arguments[1]);
    }
    unsigned singles = 0;
    for (std::size_t j = 0; j < arguments.size(); ++j) {
      if (values[arguments[j]].uniform) singles |= 1U << j;
    }
    if (const BlockLoop loop = machine.wide_loops().with_singles(value.loop, singles)) {
      value.loop = loop;
      value.takes_singles = true;
    }
  }
}

void Expression::fuse_quantising(const MapProgram& program, const Machine& machine) {
  const auto is_inner = [&](std::size_t i, Opcode opcode) {
    const Instruction& instruction = program.instructions[i];
    return opcode_of(instruction) == opcode && result_of(instruction) == DType::f32 &&
           values[i].readers == 1 && !values[i].uniform &&
           values[i].arguments.size() == opcode_info(opcode).arity;
  };
  for (std::size_t i = 0; i < values.size(); ++i) {
    Value& cast = values[i];
    const Instruction& instruction = program.instructions[i];
    if (opcode_of(instruction) != Opcode::cast || cast.readers == 0) continue;
    if (!is_inner(cast.arguments[0], Opcode::add)) continue;
    // A uniform term of a sum comes first by now.
    Value& sum = values[cast.arguments[0]];
    if (!values[sum.arguments[0]].uniform || !is_inner(sum.arguments[1], Opcode::round)) continue;
    Value& rounded = values[sum.arguments[1]];
    if (!is_inner(rounded.arguments[0], Opcode::divide)) continue;
    Value& quotient = values[rounded.arguments[0]];
    const BlockLoop loop = machine.wide_loops().quantise(result_of(instruction));
    if (loop == nullptr || !values[quotient.arguments[1]].uniform) continue;
    sum.readers = rounded.readers = quotient.readers = 0;
    cast.loop = loop;
    cast.arguments = {quotient.arguments[0], quotient.arguments[1], sum.arguments[0]};
    cast.takes_singles = true;
    // The estimate will not see the division.
    cycles_per_element +=
        vector_cycles(Opcode::divide) / static_cast<double>(machine.floats(DType::f32).lanes);
  }
}

bool Expression::can_chain(const MapProgram& program) const {
  const DType dtype = output_dtype(program, 0);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Value& value = values[i];
    const auto stores = std::ranges::count(outputs, i);
    const bool is_link = value.kind == Kind::computed && !value.uniform;
    // A chain stores an output straight from its link, and only once.
    if (stores > (is_link ? 1 : 0)) return false;
    if (value.readers == 0 || value.uniform) continue;
    if (result_of(program.instructions[i]) != dtype || (is_link && !value.link)) return false;
  }
  return is_computable(dtype);
}

/// A function is quicker in a long loop of its own. That outweighs what a chain saves on two more
/// instructions, but not what it saves on operands that lie differently.
bool Expression::is_mostly_functions() const {
  int balance = 0;
  for (const Value& value : values) {
    if (value.readers == 0 || value.uniform) continue;
    if (value.kind == Kind::input && streams[value.stream] != streams.back()) return false;
    if (value.kind == Kind::computed) balance += value.is_costly ? 2 : -1;
  }
  return balance >= 0;
}

/// A costly function waits on its own long chain, which hides the arithmetic and loads before it.
void Expression::compose_functions(const MapProgram& program, const Machine& machine) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    Value& function = values[i];
    if (!function.is_costly || function.uniform || function.readers == 0) continue;
    Value& inner = values[function.arguments[0]];
    const BlockLoop loop =
        machine.wide_loops().composed(opcode_of(program.instructions[i]), inner.loop);
    if (loop == nullptr || inner.readers != 1) continue;
    inner.readers = 0;
    function.loop = loop;
    function.arguments = inner.arguments;
    function.takes_singles = inner.takes_singles;
  }
}

void Expression::estimate(const MapProgram& program, const Machine& machine) {
  // Intermediate values share buffers, and few programs need more than this many at once.
  constexpr int kTemporaries = 3;
  const FloatRoutines& floats = machine.floats(DType::f32);
  const auto vector_bytes = static_cast<double>(floats.lanes * floats.bytes);
  int computed = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Value& value = values[i];
    if (value.readers == 0 || value.uniform) continue;
    if (value.kind != Kind::computed || ++computed <= kTemporaries)
      bytes_per_element += value.bytes;
    for (const std::size_t argument : value.arguments) {
      const bool is_spread = values[argument].uniform && !value.takes_singles;
      if (is_spread) bytes_per_element += values[argument].bytes;
    }
    const double vectors = static_cast<double>(value.bytes) / vector_bytes;
    cycles_per_element += vectors * vector_cycles(opcode_of(program.instructions[i]));
  }
  for (const std::size_t output : outputs) {
    bytes_per_element += values[output].bytes;
    cycles_per_element += static_cast<double>(values[output].bytes) / vector_bytes;
  }
}

plugin::Support support_for(const MapProgram& program) {
  for (const Instruction& instruction : instructions_of(program)) {
    if (!is_known(opcode_of(instruction))) {
      return {.reason = "opcode " + std::to_string(instruction.opcode) + " is unknown"};
    }
  }
  return {.accepted = true};
}

}  // namespace graft::native
