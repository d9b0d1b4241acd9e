#include "operations/elementwise.hpp"

#include <fmt/format.h>

#include <cmath>
#include <graft/capabilities/map.hpp>
#include <graft/capabilities/map_walk.hpp>
#include <graft/graph/elementwise.hpp>
#include <graft/graph/views.hpp>
#include <limits>

namespace graft {
namespace detail {

AnyProblem map_problem(const Computation& computation, std::vector<Operand> operands) {
  MapBuilder builder;
  std::vector<MapValue> inputs;
  for (std::size_t i = 0; i + 1 < operands.size(); ++i) {
    inputs.push_back(builder.input(operands[i].dtype));
  }
  builder.output(computation.emit(builder, inputs, operands.back().dtype));
  return AnyProblem::of<Map>(builder.program(), std::move(operands));
}

AnyProblem Elementwise::problem(std::vector<Operand> operands) const {
  return map_problem(*this, std::move(operands));
}

Array expand(const MapProgram& program, std::span<const Array> inputs) {
  const auto apply = [&](const Instruction& instruction, const Arrays& arguments) {
    return make_array(std::make_shared<Elementwise>(opcode_of(instruction), instruction.immediate),
                      arguments, result_of(instruction), inputs[0].shape());
  };
  return walk_program(program, inputs, apply)[program.outputs[0]];
}

Array positions(const Shape& shape) {
  return make_array(std::make_shared<Elementwise>(Opcode::index), {}, DType::i64, shape);
}

Array coordinates(const Shape& shape, std::size_t axis) {
  const graft_immediate along{.integer = static_cast<std::int64_t>(axis)};
  return make_array(std::make_shared<Elementwise>(Opcode::coordinate, along), {}, DType::i64,
                    shape);
}

Array widened(const Array& x) { return is_half(x.dtype()) ? cast(x, DType::f32) : x; }

}  // namespace detail

namespace {

using detail::Elementwise;
using detail::make_array;

graft_immediate immediate_of(long double value, DType dtype) {
  return visit_dtype(dtype, [&]<class T>(std::type_identity<T>) {
    if constexpr (std::is_integral_v<T>) {
      if (value != std::trunc(value) || value < std::numeric_limits<T>::min() ||
          value > std::numeric_limits<T>::max()) {
        throw ShapeError(fmt::format("{} cannot hold {}; cast first", name_of(dtype), value));
      }
      return graft_immediate{.integer = static_cast<std::int64_t>(static_cast<T>(value))};
    } else {
      return graft_immediate{.real = static_cast<double>(value)};
    }
  });
}

/// The one operation for an opcode with no immediate. It is never freed, so it needs no count.
std::shared_ptr<const detail::Operation> shared_operation(Opcode opcode) {
  static const auto* const kOperations = [] {
    auto* const all = new std::vector<Elementwise>;
    for (const OpcodeInfo& info : kOpcodes) {
      all->emplace_back(info.opcode);
    }
    return all;
  }();
  return {std::shared_ptr<void>(), &(*kOperations)[&opcode_info(opcode) - kOpcodes]};
}

// An uncompiled graph is built anew at each call, and each copy of an Array is an atomic count.
Array elementwise(Opcode opcode, std::vector<Array> inputs) {
  std::array<DType, 3> dtypes{DType::f32, DType::f32, DType::f32};
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (is_half(inputs[i].dtype())) inputs[i] = detail::widened(inputs[i]);
    dtypes[i] = inputs[i].dtype();
  }
  const Shape shape = detail::checked(opcode_info(opcode).name, inputs, [&] {
    Shape common = inputs[0].shape();
    for (const Array& input : inputs) {
      if (input.shape() != common) common = broadcast_shapes(common, input.shape());
    }
    return common;
  });
  const DType dtype =
      result_dtype(opcode, std::span(dtypes).first(inputs.size()), inputs.back().dtype());
  for (Array& input : inputs) {
    if (input.shape() != shape) input = broadcast_to(input, shape);
  }
  return make_array(shared_operation(opcode), std::move(inputs), dtype, shape);
}

/// A number takes on the other's dtype, or float32 if that is a number too.
Array array_of(const ArrayOrNumber& operand, const ArrayOrNumber& other) {
  if (!operand.number) return operand.array;
  const bool follows = !other.number && !is_half(other.array.dtype());
  return full({}, *operand.number, follows ? other.array.dtype() : DType::f32);
}

Array binary(Opcode opcode, const ArrayOrNumber& a, const ArrayOrNumber& b) {
  std::vector<Array> inputs(2);
  inputs[0] = array_of(a, b);
  inputs[1] = array_of(b, a);
  return elementwise(opcode, std::move(inputs));
}

}  // namespace

Array full(const Shape& shape, Number value, DType dtype) {
  if (is_half(dtype)) return cast(full(shape, value, DType::f32), dtype);
  const graft_immediate immediate = immediate_of(value.value(), dtype);
  return make_array(std::make_shared<Elementwise>(Opcode::constant, immediate), {}, dtype, shape);
}

Array arange(std::int64_t count, DType dtype) { return cast(detail::positions({count}), dtype); }

Array cast(const Array& x, DType dtype) {
  if (x.dtype() == dtype) return x;
  return make_array(std::make_shared<Elementwise>(Opcode::cast), {x}, dtype, x.shape());
}

Array where(const Array& condition, const ArrayOrNumber& a, const ArrayOrNumber& b) {
  return elementwise(Opcode::where, {condition, array_of(a, b), array_of(b, a)});
}

Array operator-(const Array& x) { return elementwise(Opcode::negate, {x}); }
Array operator~(const Array& x) { return elementwise(Opcode::bit_not, {x}); }
Array abs(const Array& x) { return elementwise(Opcode::abs, {x}); }
Array floor(const Array& x) { return elementwise(Opcode::floor, {x}); }
Array round(const Array& x) { return elementwise(Opcode::round, {x}); }
Array sqrt(const Array& x) { return elementwise(Opcode::sqrt, {x}); }
Array exp(const Array& x) { return elementwise(Opcode::exp, {x}); }
Array log(const Array& x) { return elementwise(Opcode::log, {x}); }
Array expm1(const Array& x) { return elementwise(Opcode::expm1, {x}); }
Array log1p(const Array& x) { return elementwise(Opcode::log1p, {x}); }
Array erf(const Array& x) { return elementwise(Opcode::erf, {x}); }
Array sin(const Array& x) { return elementwise(Opcode::sin, {x}); }
Array cos(const Array& x) { return elementwise(Opcode::cos, {x}); }

using Either = const ArrayOrNumber&;

Array operator+(Either a, Either b) { return binary(Opcode::add, a, b); }
Array operator-(Either a, Either b) { return binary(Opcode::subtract, a, b); }
Array operator*(Either a, Either b) { return binary(Opcode::multiply, a, b); }
Array operator/(Either a, Either b) { return binary(Opcode::divide, a, b); }
Array minimum(Either a, Either b) { return binary(Opcode::minimum, a, b); }
Array maximum(Either a, Either b) { return binary(Opcode::maximum, a, b); }
Array atan2(Either y, Either x) { return binary(Opcode::atan2, y, x); }

Array pow(Either base, Either exponent) {
  // A product is quicker, and correctly rounded where a backend's pow need not be.
  if (exponent.number && exponent.number->value() == 2) return square(array_of(base, exponent));
  return binary(Opcode::pow, base, exponent);
}

Array fmod(Either a, Either b) {
  return is_float(array_of(a, b).dtype()) ? binary(Opcode::fmod, a, b) : a - a / b * b;
}

Array operator==(Either a, Either b) { return binary(Opcode::equal, a, b); }
Array operator!=(Either a, Either b) { return binary(Opcode::not_equal, a, b); }
Array operator<(Either a, Either b) { return binary(Opcode::less, a, b); }
Array operator<=(Either a, Either b) { return binary(Opcode::less_equal, a, b); }
Array operator>(Either a, Either b) { return binary(Opcode::less, b, a); }
Array operator>=(Either a, Either b) { return binary(Opcode::less_equal, b, a); }

Array operator&(Either a, Either b) { return binary(Opcode::bit_and, a, b); }
Array operator|(Either a, Either b) { return binary(Opcode::bit_or, a, b); }
Array operator^(Either a, Either b) { return binary(Opcode::bit_xor, a, b); }
Array operator<<(Either a, Either count) { return binary(Opcode::shift_left, a, count); }
Array operator>>(Either a, Either count) { return binary(Opcode::shift_right, a, count); }

}  // namespace graft
