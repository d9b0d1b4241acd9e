#include <algorithm>
#include <numbers>

#include "formulas.hpp"
#include "program.hpp"

namespace graft::check {
namespace {

// Holds every pair of a dtype's edges, and ends in a tail.
constexpr std::int64_t kPairs = 2311;

constexpr std::int64_t kSweep = 4099;

/// Where sine and cosine are nearly zero, which a sloppy reduction of the argument gets wrong.
Values quarter_turns() {
  std::vector<double> angles;
  for (std::int64_t turns = 1; turns < 1L << 40; turns += 1 + turns / 64) {
    angles.push_back(static_cast<double>(turns) * std::numbers::pi / 2);
  }
  return Values::among(angles);
}

std::vector<Sweep> power_sweeps() {
  const Values extremes = Values::among({0.0, -0.0, kInfinity, -kInfinity});
  const Values ordinary = Values::among({1, -1, 0.5, -0.5, 2, -2, 3, -3, 1e30, -1e30});
  return {{"extreme_bases", extremes, 515, true, ordinary},
          {"extreme_exponents", ordinary, 515, true, extremes},
          {"base_one", Values::among({1}), 67, true, Values::edges()},
          {"whole_exponents", Values::uniform(-9, 9), kSweep, false, Values::whole(-30, 30)},
          {"huge_results", Values::uniform(0, 3), kSweep, false, Values::uniform(-700, 700)},
          {"near_one", Values::uniform(0.999, 1.001), kSweep, false, Values::uniform(-1e5, 1e5)}};
}

/// What is hard for this function in particular.
std::vector<Sweep> special_sweeps(Opcode opcode) {
  switch (opcode) {
    case Opcode::sin:
    case Opcode::cos:
      return {{"quarter_turns", quarter_turns(), kSweep},
              {"large", Values::uniform(-1e5, 1e5), kSweep},
              {"huge", Values::uniform(-1e30, 1e30), 515}};
    case Opcode::log1p:
    case Opcode::expm1:
      return {{"tiny", Values::uniform(-1e-6, 1e-6), kSweep}};
    case Opcode::round:
      return {{"ties", Values::among({0.5, -0.5, 1.5, -1.5, 2.5, 0x1p23 - 0.5, 0x1p52 - 1.5}), 67},
              {"last_fractions", Values::uniform(-0x1p24, 0x1p24), kSweep}};
    case Opcode::atan2:
      return {{"zeros", Values::among({0.0, -0.0}), 67, true, Values::among({0, 1, kInfinity})}};
    case Opcode::pow:
      return power_sweeps();
    case Opcode::fmod:
      return {{"moderate", Values::uniform(-1e4, 1e4), kSweep, true, Values::uniform(-9, 9)},
              {"whole", Values::whole(-99, 99), kSweep, true, Values::whole(-9, 9)}};
    default:
      return {};
  }
}

std::vector<Sweep> sweeps_for(const OpcodeInfo& info) {
  std::vector<Sweep> sweeps{{"", Values::edges(), kPairs + 500}};
  if (info.ulps > 0) sweeps = elementary_sweeps();
  // The limits of an angle are multiples of pi, which have to be rounded.
  if (info.opcode == Opcode::atan2) sweeps.front().is_exact = false;
  std::ranges::move(special_sweeps(info.opcode), std::back_inserter(sweeps));
  return sweeps;
}

void add_opcode(Trials& trials, const OpcodeInfo& info, DType dtype) {
  const bool either_zero = info.opcode == Opcode::minimum || info.opcode == Opcode::maximum;
  for (const Sweep& sweep : sweeps_for(info)) {
    Draft draft({sweep.count});
    std::vector<MapValue> arguments{info.opcode == Opcode::where
                                        ? draft.input(DType::boolean, Values::wide())
                                        : draft.input(dtype, sweep.values)};
    while (arguments.size() < info.arity) {
      arguments.push_back(draft.input(dtype, sweep.second.value_or(sweep.values)));
    }
    draft.output(draft.emit(info.opcode, dtype, arguments));
    std::string label = fmt::format("{}/{}", info.name, name_of(dtype));
    if (!sweep.name.empty()) label += fmt::format("/{}", sweep.name);
    const double ulps = sweep.is_exact ? 0 : info.ulps;
    draft.add_to(trials, label, kDense, {.ulps = ulps, .signed_zeros = !either_zero});
  }
}

void add_casts_and_copies(Trials& trials) {
  for (const detail::DTypeFacts& from : detail::kDTypeFacts) {
    for (const detail::DTypeFacts& to : detail::kDTypeFacts) {
      Draft draft({kPairs + 500});
      draft.output(draft.cast(draft.input(from.dtype, Values::edges()), to.dtype));
      draft.add_to(trials, fmt::format("cast/{}/{}", from.name, to.name), kDense,
                   {.signed_zeros = true});
    }
    std::vector<Sized> sizes{{{3, 37, 41}, kEverything}};
    sizes.push_back({{2, 3, 5, 29}, kLayouts});  // Pixels of three channels.
    if (from.dtype == DType::f32) sizes.push_back({{2, 259, 267}, kDense | kLayouts});
    for (const Sized& size : sizes) {
      Draft copy(size.shape);
      copy.output(copy.input(from.dtype, Values::edges()));
      copy.add_to(trials, "copy/" + label_of(from.dtype, label_of(size.shape)), size.coverage,
                  {.signed_zeros = true});
    }
  }
}

/// Programs with no input.
void add_sources(Trials& trials) {
  for (const DType dtype : kComputed) {
    Draft draft({3, 23});
    if (is_float(dtype)) {
      for (const double value : {0.1, -0.0, kNan, -kInfinity, 1e300}) {
        draft.output(draft.constant(dtype, value));
      }
    } else if (dtype == DType::boolean) {
      draft.output(draft.constant(dtype, 0));
      draft.output(draft.constant(dtype, 1));
    } else {
      for (const std::int64_t value : {0L, -1L, 100L, (1L << 53) + 1, (1L << 62) + 77}) {
        draft.output(draft.constant(dtype, value));
      }
    }
    draft.add_to(trials, fmt::format("constant/{}", name_of(dtype)), kDense | kViews,
                 {.signed_zeros = true});
  }
  for (const Sized& size : elementwise_sizes()) {
    Draft index(size.shape);
    index.output(index.index());
    index.add_to(trials, "index/" + label_of(size.shape), size.coverage);
    if (size.shape.empty()) continue;
    Draft coordinates(size.shape);
    for (const std::int64_t axis : Dims::iota(size.shape.size())) {
      coordinates.output(coordinates.coordinate(axis));
    }
    coordinates.add_to(trials, "coordinate/" + label_of(size.shape), size.coverage);
  }
}

/// a * b + c, on whole numbers so that fusing changes nothing. b and c may be broadcast.
Draft multiply_add(DType dtype, const Shape& shape, const std::optional<Shape>& stored = {}) {
  const Values values = Values::whole(-1000, 1000);
  Draft draft(shape);
  const MapValue a = draft.input(dtype, values);
  const MapValue b = draft.input(dtype, values, stored);
  const MapValue c = draft.input(dtype, values, stored);
  draft.output(a * b + c);
  return draft;
}

void add_shapes(Trials& trials, DType dtype) {
  const auto label = [&](const std::string& rest) {
    return "multiply_add/" + label_of(dtype, rest);
  };
  for (const std::int64_t length : tail_lengths()) {
    multiply_add(dtype, {length}).add_to(trials, label(std::to_string(length)), kDense);
  }
  for (const Sized& size : elementwise_sizes()) {
    multiply_add(dtype, size.shape).add_to(trials, label(label_of(size.shape)), size.coverage);
  }
  // A scalar, a bias for each channel, a row and a column.
  for (const Shape& stored : {Shape{1, 1, 1, 1}, {1, 10, 1, 1}, {1, 1, 1, 19}, {5, 10, 6, 1}}) {
    multiply_add(dtype, {5, 10, 6, 19}, stored)
        .add_to(trials, label("from_" + label_of(stored)), kDense | kLayouts);
  }
}

/// An optimiser's step, with several outputs. Every term is positive, so errors stay relative.
void add_adam(Trials& trials, DType dtype) {
  Draft draft({20011});
  const Values values = Values::uniform(0.1, 1);
  const MapValue weight = draft.input(dtype, values);
  const MapValue gradient = draft.input(dtype, values);
  const MapValue old_mean = draft.input(dtype, values);
  const MapValue old_square = draft.input(dtype, values);
  const MapValue rate = draft.input(dtype, values, Shape{1});
  const auto blend = [&](MapValue old, MapValue fresh, double share) {
    const MapValue kept = old * old.like(1 - share);
    return kept + fresh * fresh.like(share);
  };
  const MapValue mean = blend(old_mean, gradient, 0.1);
  const MapValue square = blend(old_square, gradient * gradient, 0.001);
  const MapValue root = sqrt(square);
  const MapValue divisor = root + root.like(1e-8);
  draft.output(mean);
  draft.output(square);
  draft.output(weight + rate * mean / divisor);
  draft.add_to(trials, fmt::format("adam/{}", name_of(dtype)), kEverything, {.roundings = 4});
}

/// A fresh result as a factor and as the addend of a multiply-add, beside whole arrays and columns.
void add_chained_products(Trials& trials, DType dtype, const Shape& shape, unsigned coverage) {
  const Values values = Values::whole(-1000, 1000);
  Draft draft(shape);
  const MapValue x = draft.input(dtype, values);
  const std::array others{draft.input(dtype, values),
                          draft.input(dtype, values, Shape{shape[0], 1})};
  for (const MapValue& p : others) {
    for (const MapValue& q : others) {
      draft.output((x - p) * p + q);
      const MapValue product = p * q;
      draft.output(product + (x - q));
    }
  }
  draft.add_to(trials, "multiply_add/" + label_of(dtype, "chained/" + label_of(shape)), coverage);
}

/// As many inputs, instructions and outputs as a program may have, with all inputs live at once.
void add_largest(Trials& trials, DType dtype) {
  Draft draft({7, 151});
  std::vector<MapValue> values;
  while (values.size() < GRAFT_MAP_MAX_INPUTS) {
    values.push_back(draft.input(dtype, Values::whole(-100, 100)));
  }
  while (values.size() < GRAFT_MAP_MAX_INSTRUCTIONS) {
    const MapValue oldest = values[values.size() - GRAFT_MAP_MAX_INPUTS];
    values.push_back(values.size() % 2 == 0 ? oldest + values.back() : oldest - values.back());
  }
  for (const MapValue& value : std::span(values).last(GRAFT_MAP_MAX_OUTPUTS)) {
    draft.output(value);
  }
  draft.add_to(trials, fmt::format("largest/{}", name_of(dtype)), kDense | kViews);
}

/// In place, an output must not be written until the next has read the same input.
void add_swap(Trials& trials) {
  Draft draft({5, 263});
  const MapValue a = draft.input(DType::f32, {});
  const MapValue b = draft.input(DType::f32, {});
  for (const MapValue& value : {b, a, a, b - a}) {
    draft.output(value);
  }
  draft.add_to(trials, "shared_values", kEverything);
}

/// Functions of a bias, a shift or a scale, which a backend may compute in one loop. Eighths keep
/// that arithmetic exact.
void add_compositions(Trials& trials, Opcode function) {
  using Inner = MapValue (*)(MapValue a, MapValue b);
  constexpr Inner kInner[] = {[](MapValue a, MapValue b) { return a + b; },
                              [](MapValue a, MapValue b) { return a - b; },
                              [](MapValue a, MapValue b) { return a * b; },
                              [](MapValue a, MapValue /*b*/) { return a * a.like(0.5); },
                              [](MapValue a, MapValue b) { return a * b + a; },
                              [](MapValue a, MapValue b) { return a * a.like(0.5) + b; },
                              [](MapValue a, MapValue b) { return a * b + a.like(1); }};
  const Values eighths = Values::among({-2.125, -1.5, -0.875, -0.25, 0, 0.375, 1, 1.625, 3});
  const OpcodeInfo& info = opcode_info(function);
  for (std::size_t i = 0; i < std::size(kInner); ++i) {
    Draft draft({3, 67});
    const MapValue a = draft.input(DType::f32, eighths);
    const MapValue b = draft.input(DType::f32, eighths);
    draft.output(MapValue::apply(function, {kInner[i](a, b)}));
    draft.add_to(trials, fmt::format("{}/float32/composed{}", info.name, i), kDense,
                 {.ulps = static_cast<double>(info.ulps)});
  }
}

/// A function amid exact arithmetic, which a backend may do without leaving its registers.
void add_chained_function(Trials& trials, const OpcodeInfo& info) {
  for (const DType dtype : kFloats) {
    for (const Sweep& sweep : elementary_sweeps()) {
      Draft draft({kSweep + 120});
      const MapValue x = draft.input(dtype, sweep.values);
      draft.output(-MapValue::apply(info.opcode, {-(x * x.like(-1))}));
      draft.add_to(trials, fmt::format("{}/{}/chained/{}", info.name, name_of(dtype), sweep.name),
                   kDense, {.ulps = sweep.is_exact ? 0.0 : info.ulps, .signed_zeros = true});
    }
  }
}

}  // namespace

void add_map_trials(Trials& trials) {
  for (const OpcodeInfo& info : kOpcodes) {
    if (info.arity == 0 || info.opcode == Opcode::cast) continue;
    for (const DType dtype : kComputed) {
      if (info.takes(dtype)) add_opcode(trials, info, dtype);
    }
  }
  add_casts_and_copies(trials);
  add_sources(trials);
  add_swap(trials);
  add_formula_trials(trials);
  for (const Opcode function :
       {Opcode::exp, Opcode::log, Opcode::tanh, Opcode::sigmoid, Opcode::erf}) {
    if (function != Opcode::log) add_compositions(trials, function);
    add_chained_function(trials, opcode_info(function));
  }
  add_chained_function(trials, opcode_info(Opcode::round));
  for (const DType dtype : {DType::f32, DType::f64, DType::u8, DType::i32}) {
    add_shapes(trials, dtype);
    add_largest(trials, dtype);
    if (!is_float(dtype)) continue;
    add_adam(trials, dtype);
    add_chained_products(trials, dtype, {5, 499}, kDense | kViews);
    add_chained_products(trials, dtype, {331, 301}, kDense);
  }
}

}  // namespace graft::check
