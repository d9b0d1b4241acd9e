// The formulas that networks use most, as frameworks write them. A backend may have a loop for
// each.
#include "formulas.hpp"

#include "program.hpp"

namespace graft::check {
namespace {

using Formula = MapValue (*)(Draft& draft, MapValue x);

/// Quarters, on which a few sums and products are exact.
Values quarters() { return Values::among({-3.75, -1.5, -0.25, 0, 0.75, 1, 2.25, 5.5}); }

MapValue for_each_row(Draft& draft, const Values& values = quarters()) {
  return draft.input(DType::f32, values, Shape{draft.shape[0], 1});
}

MapValue for_each_column(Draft& draft, const Values& values = quarters()) {
  return draft.input(DType::f32, values, Shape{1, draft.shape[1]});
}

MapValue centred(Draft& draft, MapValue x) { return x - for_each_row(draft); }

MapValue over_deviation(Draft& draft, MapValue x) {
  const MapValue offset = centred(draft, x);
  return offset / for_each_row(draft, Values::among({0.25, 2, 8}));
}

MapValue times_inverse(Draft& draft, MapValue x) {
  const MapValue offset = centred(draft, x);
  return offset * for_each_row(draft);
}

template <Formula kStandardised, MapValue (*kParameter)(Draft&, const Values&)>
MapValue affine(Draft& draft, MapValue x) {
  const MapValue standardised = kStandardised(draft, x);
  const MapValue scaled = standardised * kParameter(draft, quarters());
  return scaled + kParameter(draft, quarters());
}

/// The bias keeps clear of where 1 + erf cancels.
template <Formula kActivation>
MapValue after_bias(Draft& draft, MapValue x) {
  return kActivation(draft, x + for_each_column(draft, Values::among({0, 0.25, 1})));
}

MapValue erf_of(MapValue x) { return MapValue::apply(Opcode::erf, {x}); }

MapValue gelu_halving_first(Draft& /*draft*/, MapValue x) {
  const MapValue half = x * x.like(0.5);
  return half * (erf_of(x * x.like(0.75)) + x.like(1));
}

MapValue gelu_halving_last(Draft& /*draft*/, MapValue x) {
  return x * (erf_of(x / x.like(1.5)) + x.like(1)) * x.like(0.5);
}

MapValue gelu_as_gate(Draft& /*draft*/, MapValue x) {
  return x * (erf_of(x * x.like(0.75)) * x.like(0.5) + x.like(0.5));
}

MapValue silu(Draft& /*draft*/, MapValue x) { return x * sigmoid(x); }

MapValue hard_swish(Draft& /*draft*/, MapValue x) {
  const MapValue raised =
      MapValue::apply(Opcode::maximum, {x * x.like(0.25) + x.like(0.5), x.like(0)});
  return x * MapValue::apply(Opcode::minimum, {raised, x.like(1)});
}

struct Case {
  std::string_view name;
  Formula formula;
  bool is_exact;
};

constexpr Case kCases[] = {
    {"standardise", over_deviation, true},
    {"layer_norm_by_division", affine<over_deviation, for_each_column>, true},
    {"layer_norm", affine<times_inverse, for_each_column>, true},
    {"instance_norm", affine<times_inverse, for_each_row>, true},
    {"biased_hard_swish", after_bias<hard_swish>, true},
    {"gelu", gelu_as_gate, false},
    {"gelu_halving_first", gelu_halving_first, false},
    {"gelu_halving_last", gelu_halving_last, false},
    {"biased_gelu", after_bias<gelu_as_gate>, false},
    {"biased_gelu_halving_last", after_bias<gelu_halving_last>, false},
    {"biased_silu", after_bias<silu>, false}};

/// Unless `is_cast`, the cast is dead and its argument is the output.
void add_quantising(Trials& trials, DType dtype, const Shape& shape, bool is_cast) {
  Draft draft(shape);
  const Values values =
      Values::uniform(-90, 90).with({kNan, kInfinity, -kInfinity, 0.375, 1.125}, 0.1);
  const MapValue x = draft.input(DType::f32, values);
  const MapValue steps = MapValue::apply(Opcode::round, {x / x.like(0.25)});
  const MapValue zero = draft.input(DType::f32, Values::among({-7.5, 3, 20.25}), Shape{1, 1});
  const MapValue level = steps + zero;
  const MapValue narrow = draft.cast(level, dtype);
  draft.output(is_cast ? narrow : level);
  const std::string name = is_cast ? "formula/quantise/" : "formula/quantise_unused/";
  draft.add_to(trials, name + label_of(dtype, label_of(shape)), kDense | kViews);
}

}  // namespace

void add_formula_trials(Trials& trials) {
  // That of erf, and a few roundings.
  const Accuracy with_function{.ulps = 4.0 + opcode_info(Opcode::erf).ulps};
  for (const Shape& shape : {Shape{7, 128}, {5, 219}}) {
    for (const auto& [name, formula, is_exact] : kCases) {
      Draft draft(shape);
      const Values values = is_exact ? quarters() : Values::uniform(-0.5, 7);
      draft.output(formula(draft, draft.input(DType::f32, values.with({kNan}, 0.02))));
      draft.add_to(trials, fmt::format("formula/{}/{}", name, label_of(shape)), kDense | kViews,
                   is_exact ? Accuracy{} : with_function);
    }
    add_quantising(trials, DType::u8, shape, true);
    add_quantising(trials, DType::u8, shape, false);
    add_quantising(trials, DType::i8, shape, true);
  }
}

}  // namespace graft::check
