#include <cmath>
#include <graft/capabilities/reduce.hpp>

#include "program.hpp"

namespace graft::check {
namespace {

struct Named {
  Reduction reduction;
  std::string_view name;
};

constexpr Named kSum{Reduction::sum, "sum"};
constexpr Named kArgmax{Reduction::argmax, "argmax"};
constexpr Named kReductions[] = {kSum,
                                 {Reduction::product, "product"},
                                 {Reduction::min, "min"},
                                 {Reduction::max, "max"},
                                 {Reduction::argmin, "argmin"},
                                 kArgmax};

struct Folding {
  std::string label;
  Shape shape;
  Axes axes;
  unsigned coverage;

  std::int64_t terms() const {
    std::int64_t count = 1;
    for (const std::int64_t axis : axes) {
      count *= shape[axis];
    }
    return count;
  }
};

std::vector<Folding> foldings_for(DType dtype) {
  const unsigned usual = is_float(dtype) || dtype == DType::i32 ? kEverything : kDense;
  std::vector<Folding> all{{"all", {1031}, {0}, usual},
                           {"inner", {17, 67}, {1}, usual},
                           {"outer", {17, 67}, {0}, usual},
                           {"middle", {5, 19, 33}, {1}, usual},
                           {"all_but_channels", {6, 10, 7, 9}, {0, 2, 3}, usual},
                           {"all_of_three", {5, 6, 7}, {0, 1, 2}, usual},
                           {"alternate", {2, 3, 2, 3, 2, 3, 2, 3}, {1, 3, 5, 7}, kDense},
                           {"unit_axis", {9, 1, 5}, {1}, kDense},
                           {"no_axis", {9, 5}, {}, kDense}};
  if (dtype != DType::f32) return all;
  all.push_back({"wide_outer", {141, 2203}, {0}, kDense | kViews});
  // Long enough to be split among blocks and threads, whichever axis is kept.
  all.insert(all.end(), {{"long", {270001}, {0}, kDense},
                         {"long_inner", {3, 50021}, {1}, kDense},
                         {"long_outer", {30011, 5}, {0}, kDense},
                         {"short_inner", {20011, 7}, {1}, kDense},
                         {"short_outer", {7, 20011}, {0}, kDense}});
  for (const std::int64_t length : tail_lengths()) {
    all.push_back({label_of({3, length}), {3, length}, {1}, kDense});
  }
  return all;
}

/// `draft` has its output.
void add(Trials& trials, const Named& named, const Folding& folding, const Draft& draft,
         const Accuracy& accuracy) {
  if (gives_position(named.reduction) && folding.axes.size() != 1) return;
  const Reduce::Params params = Reduce::over(named.reduction, folding.axes, draft.program());
  const DType dtype = output_dtype(draft.program(), 0);
  Trial trial{fmt::format("{}/{}", named.name, label_of(dtype, folding.label)), draft.operands,
              is_float(dtype) ? accuracy : Accuracy{}, folding.coverage,
              fmt::format("{} over the axes {} of {}", named.name, to_string(folding.axes),
                          describe(draft.program()))};
  trial.operands.push_back({gives_position(named.reduction) ? DType::i64 : dtype,
                            Reduce::output_shape(params, folding.shape)});
  trials.add<Reduce>(params, std::move(trial));
}

void add_plain(Trials& trials, const Named& named, DType dtype, const Folding& folding,
               const Values& values) {
  Draft draft(folding.shape);
  draft.output(draft.input(dtype, values));
  Accuracy accuracy;
  if (named.reduction == Reduction::sum) accuracy = Accuracy::of_sum(folding.terms());
  // Each factor's rounding is relative to the whole product, which makes a longer random walk.
  if (named.reduction == Reduction::product) {
    accuracy = {.roundings = 4 + std::sqrt(static_cast<double>(folding.terms())),
                .terms = folding.terms()};
  }
  add(trials, named, folding, draft, accuracy);
}

/// Values on which losing or repeating one element is likely to show.
Values values_for(Reduction reduction, DType dtype, const Folding& folding) {
  if (dtype == DType::boolean) {
    const bool seeks_true = reduction == Reduction::max || reduction == Reduction::argmax;
    return Values::among({seeks_true ? 0.0 : 1.0})
        .with({seeks_true ? 1.0 : 0.0}, 1.0 / static_cast<double>(folding.terms()));
  }
  if (reduction == Reduction::product) {
    // Odd factors never wrap to zero, and those near 1 never overflow.
    if (!is_float(dtype)) return Values::among({-5, -1, 1, 3, 7});
    return folding.terms() < 2000 ? Values::uniform(0.9, 1.1)
                                  : Values::among({-1, 1}).with({2, 0.5}, 1e-4);
  }
  return is_float(dtype) ? Values::uniform(-1, 2) : Values::wide();
}

void add_special_values(Trials& trials, const Named& named, DType dtype) {
  std::vector<std::pair<std::string, Values>> specials{{"ties", Values::whole(1, 3)}};
  if (named.reduction == Reduction::product) specials[0] = {"zeros", Values::whole(-1, 1)};
  if (is_float(dtype)) {
    const Values usual = Values::uniform(0.9, 1.1);
    specials.insert(specials.end(), {{"nan", usual.with({kNan}, 0.02)},
                                     {"infinite", usual.with({kInfinity, -kInfinity}, 0.02)},
                                     {"all_lowest", Values::among({-kInfinity})},
                                     {"all_highest", Values::among({kInfinity})},
                                     {"negative", Values::uniform(-1.1, -0.9)}});
  }
  for (const auto& [label, values] : specials) {
    add_plain(trials, named, dtype, {label + "_inner", {37, 67}, {1}, kDense}, values);
    add_plain(trials, named, dtype, {label + "_outer", {67, 37}, {0}, kDense}, values);
    if (dtype == DType::f32 && gives_position(named.reduction)) {
      add_plain(trials, named, dtype, {label + "_long", {140009}, {0}, kDense}, values);
      add_plain(trials, named, dtype, {label + "_tall", {307, 37}, {0}, kDense}, values);
    }
  }
}

void add_prologues(Trials& trials, const Axes& axes, const std::string& where) {
  const Shape shape{37, 131};
  const auto folding = [&](const std::string& label) {
    return Folding{label + "_" + where, shape, axes, kEverything};
  };
  const Accuracy sum = Accuracy::of_sum(folding("").terms());
  for (const DType dtype : kFloats) {
    Draft dot(shape);
    const MapValue a = dot.input(dtype, {});
    dot.output(a * dot.input(dtype, {}));
    add(trials, kSum, folding("dot"), dot, sum);

    Draft variance(shape);
    const Values near_mean = Values::uniform(1e4 - 2, 1e4 + 2);
    const MapValue x = variance.input(dtype, near_mean);
    const MapValue deviation = x - variance.input(dtype, near_mean, Shape{shape[0], 1});
    variance.output(deviation * deviation);
    add(trials, kSum, folding("variance"), variance, sum);
  }
  for (const auto& [from, to] : {std::pair{DType::f16, DType::f32},
                                 {DType::bf16, DType::f32},
                                 {DType::u8, DType::i64},
                                 {DType::boolean, DType::i32}}) {
    Draft widened(shape);
    widened.output(widened.cast(widened.input(from, Values::whole(0, 200)), to));
    add(trials, kSum, folding(fmt::format("from_{}", name_of(from))), widened, {});
  }
  Draft placed(shape);
  const MapValue noise = placed.input(DType::i64, Values::whole(0, 5000));
  const MapValue shifted = noise + placed.index();
  placed.output(shifted - placed.coordinate(1));
  add(trials, kSum, folding("by_place"), placed, {});
  add(trials, kArgmax, folding("by_place"), placed, {});
}

/// Rows that end at each place in a run of vectors, and enough of them for a backend's largest
/// blocks.
void add_row_variances(Trials& trials) {
  for (const Shape& shape :
       {Shape{19, 129}, {19, 147}, {19, 171}, {19, 197}, {19, 251}, {701, 301}}) {
    for (const bool squares : {true, false}) {
      Draft draft(shape);
      const MapValue x = draft.input(DType::f32, {});
      const MapValue mean = draft.input(DType::f32, {}, Shape{shape[0], 1});
      const MapValue deviation = shape[1] < 160 ? mean - x : x - mean;
      draft.output(squares ? deviation * deviation : MapValue::apply(Opcode::abs, {deviation}));
      add(trials, kSum,
          {(squares ? "variance_" : "deviation_") + label_of(shape), shape, {1}, kDense}, draft,
          Accuracy::of_sum(shape[1]));
    }
  }
}

/// One float32 accumulator stops counting at 2^24.
void add_many_ones(Trials& trials) {
  const Folding folding{"many_ones", {(1 << 24) + (1 << 10)}, {0}, kDense};
  Draft draft(folding.shape);
  draft.output(draft.input(DType::f32, Values::among({1}), Shape{1}));
  add(trials, kSum, folding, draft, {.ulps = 1});
}

}  // namespace

void add_reduce_trials(Trials& trials) {
  for (const Named& named : kReductions) {
    for (const DType dtype : kComputed) {
      if (dtype == DType::boolean && named.reduction <= Reduction::product) continue;
      for (const Folding& folding : foldings_for(dtype)) {
        add_plain(trials, named, dtype, folding, values_for(named.reduction, dtype, folding));
      }
      add_special_values(trials, named, dtype);
    }
  }
  add_prologues(trials, {1}, "inner");
  add_prologues(trials, {0}, "outer");
  add_prologues(trials, {0, 1}, "all");
  add_row_variances(trials);
  add_many_ones(trials);
}

}  // namespace graft::check
