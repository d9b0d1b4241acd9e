// Random programs, made of what has one right answer to the bit.
#include "program.hpp"
#include "random.hpp"

namespace graft::check {
namespace {

constexpr int kPrograms = 96;
constexpr int kFloatPrograms = 24;

class Composer {
 public:
  Composer(const Shape& shape, Random& random) : draft_(shape), random_(random) {}

  Draft compose(DType main) {
    for (std::int64_t left = random_.whole(1, 4); left > 0; --left) {
      const DType dtype = random_.chance(0.7) ? main : random_.pick(kComputed);
      values_.push_back(draft_.input(dtype, values_for(dtype)));
    }
    for (std::int64_t left = random_.whole(2, 20); left > 0; --left) {
      values_.push_back(next(random_.chance(0.7) ? main : random_.pick(kComputed)));
    }
    for (std::int64_t left = random_.whole(0, 3); left > 0; --left) {
      draft_.output(random_.pick(values_));
    }
    draft_.output(values_.back());
    return draft_;
  }

  /// One float dtype throughout, on a matrix, rows, columns and scalars, as in a normalisation or
  /// an optimiser. A backend may keep all of that in registers.
  Draft compose_floats(DType dtype) {
    const Shape& shape = draft_.shape;
    const Shape stored[] = {shape, shape, {1, shape[1]}, {shape[0], 1}, {1, 1}};
    for (std::int64_t left = random_.whole(1, 4); left > 0; --left) {
      values_.push_back(draft_.input(dtype, values_for(dtype), random_.pick(stored)));
    }
    values_.push_back(draft_.input(dtype, values_for(dtype)));
    condition_ = draft_.input(DType::boolean, Values::wide(), Shape{1, 1});
    for (std::int64_t left = random_.whole(2, 20), outputs = 0; left > 0; --left) {
      values_.push_back(next(dtype));
      if (left == 1 || (random_.chance(0.3) && ++outputs < 4)) draft_.output(values_.back());
    }
    return draft_;
  }

 private:
  static Values values_for(DType dtype) {
    return is_float(dtype) ? Values::uniform(-9, 9).with({kNan, kInfinity, 0}, 0.02)
                           : Values::wide();
  }

  MapValue argument(DType dtype) {
    if (random_.chance(0.15)) {
      return draft_.constant(dtype, random_.whole(0, dtype == DType::boolean ? 1 : 9));
    }
    const MapValue value = earlier_value();
    return value.dtype() == dtype ? value : draft_.cast(value, dtype);
  }

  MapValue earlier_value() {
    if (!condition_ && random_.chance(0.03)) return draft_.index();
    if (!condition_ && random_.chance(0.03)) {
      return draft_.coordinate(random_.pick(Dims::iota(draft_.shape.size())));
    }
    return random_.chance(0.5) ? values_.back() : random_.pick(values_);
  }

  Opcode opcode_for(DType dtype) {
    std::vector<Opcode> choices;
    for (const OpcodeInfo& info : kOpcodes) {
      const bool computes = info.arity > 0 && info.opcode != Opcode::cast;
      const bool is_barred = condition_ && info.opcode > Opcode::sqrt;
      if (computes && !is_barred && info.ulps == 0 && info.takes(dtype))
        choices.push_back(info.opcode);
    }
    return random_.pick(choices);
  }

  MapValue next(DType dtype) {
    const Opcode opcode = opcode_for(dtype);
    std::vector<MapValue> arguments;
    if (opcode == Opcode::where)
      arguments.push_back(condition_ ? *condition_ : argument(DType::boolean));
    while (arguments.size() < opcode_info(opcode).arity) {
      arguments.push_back(argument(dtype));
    }
    // Minimum and maximum may give either zero, which dividing by it would show.
    if (is_float(dtype) && opcode == Opcode::divide) {
      arguments[1] = MapValue::apply(Opcode::abs, {arguments[1]});
    }
    const MapValue value = draft_.emit(opcode, dtype, arguments);
    // A product may fuse with a sum, unless something stands between them.
    const bool may_fuse = is_float(dtype) && opcode == Opcode::multiply;
    return may_fuse ? MapValue::apply(Opcode::floor, {value}) : value;
  }

  Draft draft_;
  Random& random_;
  std::vector<MapValue> values_;
  std::optional<MapValue> condition_;  ///< The one value of a float program that is no float.
};

}  // namespace

void add_random_map_trials(Trials& trials) {
  for (int number = 0; number < kPrograms; ++number) {
    const std::string label = fmt::format("random/{}", number);
    Random random(trials.seed(), label);
    Shape shape;
    for (int axis = 0; axis < number % 3; ++axis) {
      shape.push_back(random.whole(1, 5));
    }
    shape.push_back(random.whole(1, number % 3 == 0 ? 3000 : 70));
    const DType main = number % 2 == 0 ? DType::f32 : random.pick(kComputed);
    Composer(shape, random).compose(main).add_to(trials, label, kDense | kViews);
  }
  for (int number = 0; number < kFloatPrograms; ++number) {
    const std::string label = fmt::format("random/floats/{}", number);
    Random random(trials.seed(), label);
    const Shape shape{random.whole(2, 9), random.whole(40, 700)};
    Composer(shape, random)
        .compose_floats(kFloats[number % 2])
        .add_to(trials, label, kDense | kViews);
  }
}

}  // namespace graft::check
