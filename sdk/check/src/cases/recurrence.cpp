// Recurrences of every form that a backend may treat apart. Those of arithmetic alone are
// exact: a product that may fuse with a sum has whole factors.
#include <algorithm>
#include <graft/capabilities/recurrence.hpp>

#include "program.hpp"

namespace graft::check {
namespace {

/// A recurrence in the making. Its carries come before its sequences.
struct Loop : Draft {
  Loop(DType element, std::int64_t steps, const Shape& extents)
      : Draft(extents), dtype(element), whole{steps} {
    std::ranges::copy(extents, std::back_inserter(whole));
  }

  MapValue carry(const Values& values = {}) { return input(dtype, values); }

  MapValue sequence(const Values& values = {}, const std::optional<Shape>& stored = {}) {
    operands.push_back({dtype, whole, values, stored});
    return MapBuilder::input(dtype);
  }

  void add_to(Trials& trials, const std::string& label, unsigned coverage) const {
    Recurrence::Params params{0, {}, program()};
    Trial trial{label, operands, accuracy, coverage, describe(program()) + ", kept"};
    for (std::size_t i = 0; i < program().output_count; ++i) {
      trial.operands.push_back({output_dtype(program(), i), shape});
    }
    for (const MapValue value : kept) {
      params.kept[params.kept_count++] = value.number();
      trial.operands.push_back({value.dtype(), whole});
      trial.parameters += fmt::format(" %{}", value.number());
    }
    trials.add<Recurrence>(params, std::move(trial));
  }

  DType dtype;
  Shape whole;
  std::vector<MapValue> kept;
  Accuracy accuracy;
};

void product(Loop& loop) {
  const MapValue carry = loop.carry();
  loop.output(loop.sequence(Values::uniform(0.99, 1.01)) * carry);
  loop.kept = {carry};
}

void extremes(Loop& loop) {
  const MapValue least = loop.carry();
  const MapValue greatest = loop.carry();
  const MapValue x = loop.sequence(Values{}.with({kNan}, 0.001));
  loop.kept = {minimum(least, x), maximum(x, greatest)};
  loop.output(loop.kept[0]);
  loop.output(loop.kept[1]);
}

void differences(Loop& loop) {
  const MapValue first = loop.carry();
  const MapValue second = loop.carry();
  const MapValue x = loop.sequence();
  loop.output(first - x);
  loop.output(first - second);
  loop.kept = {second, x};
}

void affine(Loop& loop) {
  const MapValue carry = loop.carry(Values::whole(-3, 3));
  const MapValue scaled = carry * loop.sequence(Values::whole(-1, 1));
  const MapValue term = loop.sequence(Values::whole(-3, 3), loop.shape);
  loop.output(term + scaled);
  loop.kept = {scaled, scaled * term};
}

void not_associative(Loop& loop) {
  const MapValue carry = loop.carry();
  const MapValue x = loop.sequence();
  const MapValue size = sqrt(MapValue::apply(Opcode::abs, {carry}));
  const MapValue smaller = carry < x;
  loop.output(where(smaller, -x, carry - x) / (size + x.like(1)));
  loop.kept = {smaller, size};
}

/// Carries that only pass values on: to each other, from a sequence and from a constant.
void shifts(Loop& loop) {
  const std::array carries{loop.carry(), loop.carry(), loop.carry(),
                           loop.carry(), loop.carry(), loop.carry()};
  const MapValue x = loop.sequence();
  const MapValue sum = carries[2] + carries[3];
  for (const MapValue next : {carries[1], carries[0], x, x.like(2), sum, sum}) {
    loop.output(next);
  }
  loop.kept = {carries[0], carries[4], carries[5]};
}

void counter(Loop& loop) {
  const MapValue carry = loop.carry(Values::wide());
  loop.output(carry * carry.like(5) + carry.like(3));
  loop.kept = {carry};
}

/// A contraction, so that the errors of its steps do not add up.
void elementary(Loop& loop) {
  const MapValue carry = loop.carry();
  const MapValue x = loop.sequence();
  loop.output(tanh(exp(carry / x.like(4)) + MapValue::apply(Opcode::sin, {x})) + x.like(1));
  loop.accuracy.ulps = 4 * kElementaryUlps;
}

/// Each inexact function of one argument, on a cycle that hands it the sequence's element.
void add_function_trials(Trials& trials) {
  for (const OpcodeInfo& function : kOpcodes) {
    if (function.arity != 1 || function.ulps == 0) continue;
    for (const DType dtype : kFloats) {
      for (const Sweep& sweep : elementary_sweeps()) {
        Loop loop(dtype, sweep.count, {});
        const MapValue carry = loop.carry();
        const MapValue x = loop.sequence(sweep.values);
        loop.kept = {MapValue::apply(function.opcode, {where(carry < carry, carry, x)})};
        loop.output(loop.kept[0]);
        loop.accuracy.ulps = function.ulps;
        loop.add_to(trials, fmt::format("{}/{}", function.name, label_of(dtype, sweep.name)),
                    kDense);
      }
    }
  }
}

struct Form {
  std::string_view name;
  void (*write)(Loop& loop);
  std::vector<DType> dtypes{DType::f32, DType::f64};
};

}  // namespace

void add_recurrence_trials(Trials& trials) {
  add_function_trials(trials);
  const Form forms[] = {
      {"product", product},         {"extremes", extremes},
      {"differences", differences}, {"affine", affine},
      {"shifts", shifts},           {"not_associative", not_associative},
      {"elementary", elementary},   {"counter", counter, {DType::i64, DType::u8}}};
  // The first extent counts the steps. The last is large enough to be split among threads.
  const Sized sizes[] = {{{1}, kDense},
                         {{531}, kEverything},
                         {{45, 7}, kDense | kLayouts},
                         {{5, 3, 2, 19}, kEverything},
                         {{24, 2053}, kDense}};
  for (const Form& form : forms) {
    for (const DType dtype : form.dtypes) {
      for (const auto& [whole, coverage] : sizes) {
        Loop loop(dtype, whole[0], whole.subrange(1, whole.size()));
        form.write(loop);
        const bool is_first = dtype == form.dtypes[0];
        if (!is_first && whole.size() > 1 && coverage == kDense) continue;
        loop.add_to(trials, fmt::format("{}/{}", form.name, label_of(dtype, label_of(whole))),
                    is_first ? coverage : kDense);
      }
    }
  }
}

}  // namespace graft::check
