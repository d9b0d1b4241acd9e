#pragma once

#include <graft/capabilities/map_program.hpp>

namespace graft {

class MapBuilder;

/// A value in a program that is being built, with the usual operators and functions.
class MapValue {
 public:
  MapValue(MapBuilder& builder, std::uint8_t number) : builder_(&builder), number_(number) {}

  std::uint8_t number() const { return number_; }
  DType dtype() const;

  /// A constant of this value's dtype.
  MapValue like(double constant) const;

  friend MapValue operator-(MapValue x) { return apply(Opcode::negate, {x}); }
  friend MapValue operator+(MapValue a, MapValue b) { return apply(Opcode::add, {a, b}); }
  friend MapValue operator-(MapValue a, MapValue b) { return apply(Opcode::subtract, {a, b}); }
  friend MapValue operator*(MapValue a, MapValue b) { return apply(Opcode::multiply, {a, b}); }
  friend MapValue operator/(MapValue a, MapValue b) { return apply(Opcode::divide, {a, b}); }
  friend MapValue operator<(MapValue a, MapValue b) { return apply(Opcode::less, {a, b}); }
  friend MapValue operator<=(MapValue a, MapValue b) { return apply(Opcode::less_equal, {a, b}); }
  friend MapValue minimum(MapValue a, MapValue b) { return apply(Opcode::minimum, {a, b}); }
  friend MapValue maximum(MapValue a, MapValue b) { return apply(Opcode::maximum, {a, b}); }
  friend MapValue sqrt(MapValue x) { return apply(Opcode::sqrt, {x}); }
  friend MapValue exp(MapValue x) { return apply(Opcode::exp, {x}); }
  friend MapValue log(MapValue x) { return apply(Opcode::log, {x}); }
  friend MapValue tanh(MapValue x) { return apply(Opcode::tanh, {x}); }
  friend MapValue erf(MapValue x) { return apply(Opcode::erf, {x}); }
  friend MapValue sigmoid(MapValue x) { return apply(Opcode::sigmoid, {x}); }
  friend MapValue where(MapValue condition, MapValue a, MapValue b) {
    return apply(Opcode::where, {condition, a, b});
  }

  /// Any opcode that has arguments, but a cast.
  static MapValue apply(Opcode opcode, std::initializer_list<MapValue> arguments);

 private:
  MapBuilder* builder_;
  std::uint8_t number_;
};

/// Writes a Map program, and throws at the instruction that is ill typed or one too many.
///
///     MapBuilder builder;
///     MapValue x = builder.input(DType::f32);
///     builder.output(x * sigmoid(x));
class MapBuilder {
 public:
  /// The element of the next input operand.
  MapValue input(DType dtype) {
    expect(program_.input_count < GRAFT_MAP_MAX_INPUTS, "a program has at most 24 inputs");
    return emit(Opcode::input, dtype, {}, {.integer = program_.input_count++});
  }

  template <class Number>
  MapValue constant(DType dtype, Number value) {
    return emit(Opcode::constant, dtype, {},
                is_float(dtype) ? graft_immediate{.real = static_cast<double>(value)}
                                : graft_immediate{.integer = static_cast<std::int64_t>(value)});
  }

  MapValue index() { return emit(Opcode::index, DType::i64, {}); }
  MapValue coordinate(std::int64_t axis) {
    return emit(Opcode::coordinate, DType::i64, {}, {.integer = axis});
  }
  MapValue cast(MapValue x, DType dtype) { return emit(Opcode::cast, dtype, {&x, 1}); }

  /// Any instruction. `dtype` matters only where the arguments do not settle it.
  MapValue emit(Opcode opcode, DType dtype, std::span<const MapValue> arguments,
                graft_immediate immediate = {}) {
    expect(program_.instruction_count < GRAFT_MAP_MAX_INSTRUCTIONS,
           "a program has at most 128 instructions");
    std::vector<DType> dtypes;
    for (const MapValue& argument : arguments) {
      dtypes.push_back(argument.dtype());
    }
    Instruction instruction{static_cast<graft_dtype>(result_dtype(opcode, dtypes, dtype)),
                            static_cast<std::uint8_t>(opcode),
                            {},
                            immediate};
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      instruction.arguments[i] = arguments[i].number();
    }
    program_.instructions[program_.instruction_count] = instruction;
    return {*this, static_cast<std::uint8_t>(program_.instruction_count++)};
  }

  /// Stores `value` in the next output operand.
  void output(MapValue value) {
    expect(program_.output_count < GRAFT_MAP_MAX_OUTPUTS, "a program has at most 8 outputs");
    program_.outputs[program_.output_count++] = value.number();
  }

  const MapProgram& program() const { return program_; }

 private:
  MapProgram program_{};
};

inline DType MapValue::dtype() const {
  return result_of(builder_->program().instructions[number_]);
}

inline MapValue MapValue::like(double constant) const {
  return builder_->constant(dtype(), constant);
}

inline MapValue MapValue::apply(Opcode opcode, std::initializer_list<MapValue> arguments) {
  const MapValue& first = *arguments.begin();
  return first.builder_->emit(opcode, first.dtype(), arguments);
}

/// The program that copies one input to one output.
inline MapProgram identity_program(DType dtype) {
  MapBuilder builder;
  builder.output(builder.input(dtype));
  return builder.program();
}

/// The program of a capability that is only a Map: one whose descriptor has a `formula`, from its
/// inputs to its one output. Halves are computed in f32.
template <class C>
MapProgram formula_program(DType dtype) {
  MapBuilder builder;
  const auto next_input = [&](std::size_t /*position*/) {
    const MapValue input = builder.input(dtype);
    return is_half(dtype) ? builder.cast(input, DType::f32) : input;
  };
  const MapValue result = [&]<std::size_t... I>(std::index_sequence<I...>) {
    const std::array inputs{next_input(I)...};
    return C::formula(inputs[I]...);
  }(std::make_index_sequence<C::roles.size() - 1>{});
  builder.output(is_half(dtype) ? builder.cast(result, dtype) : result);
  return builder.program();
}

}  // namespace graft
