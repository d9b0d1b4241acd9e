#include <fmt/core.h>

#include <cmath>
#include <graft/capabilities/indexing.hpp>

#include "borrowed.hpp"

namespace graft::check {
namespace {

/// Picks from a table of `rows` along the axis.
struct Picking {
  std::string label;
  Shape picked;
  std::int64_t axis, rows;
  unsigned coverage;
  std::optional<Shape> stored{};  ///< Of the indices.
  std::optional<Values> indices{};

  Shape table() const {
    Shape shape = picked;
    shape[resolve_axis(axis, shape.size())] = rows;
    return shape;
  }
};

/// Indices at and past both ends, and some that would be in range if they lost their high bits.
Values awkward_indices(DType dtype, double rows) {
  std::vector<double> outside{rows, -rows - 1, 0x1p31 - 1, -0x1p31, 0x1p30};
  if (dtype == DType::i64) outside.insert(outside.end(), {0x1p32, 1 - 0x1p32, 0x1p62, -0x1p63});
  return Values::whole(-rows, rows - 1).with(outside, 0.2);
}

std::vector<Picking> pickings_for(DType dtype, DType index_dtype) {
  const bool is_usual = dtype == DType::f32 || dtype == DType::i64;
  const unsigned usual = is_usual ? kEverything : kDense;
  const Values awkward = awkward_indices(index_dtype, 11);
  std::vector<Picking> all{{"vector", {67}, 0, 11, usual, {}, awkward},
                           {"inner", {9, 37}, -1, 11, usual, {}, awkward},
                           {"middle", {3, 7, 19}, 1, 11, usual, {}, awkward},
                           {"rows", {23, 67}, 0, 11, usual, Shape{23, 1}, awkward},
                           {"columns", {19, 37}, 1, 11, usual, Shape{1, 37}, awkward}};
  if (dtype != DType::f32 && dtype != DType::f64) return all;
  all.insert(all.end(),
             {{"one", {1}, 0, 1, kDense},
              {"one_in_each_row", {64, 1}, 1, 10, kDense | kLayouts},
              {"batched_rows", {3, 9, 4, 17}, 1, 6, usual, Shape{1, 9, 1, 1}},
              {"runs_of_rows", {301, 5}, 0, 3, kDense, Shape{301, 1}, Values::whole(-4, 3)},
              {"one_index", {5, 33}, 0, 7, kDense, Shape{1, 1}},
              {"all_alike", {5003}, 0, 9, kDense | kThreads, {}, Values::among({3, -6})},
              {"all_outside", {9, 20}, 0, 4, kDense, {}, Values::among({4, -5})},
              {"eight_axes", {2, 1, 3, 2, 1, 2, 3, 2}, -2, 5, kDense | kViews}});
  // Indices that lie close together, as in resizing, up to either end of the table.
  for (const std::int64_t spread : {5, 14, 23, 45, 77}) {
    const auto far = static_cast<double>(spread);
    for (const auto& [end, values] : {std::pair{"first", Values::whole(0, far)},
                                      std::pair{"last", Values::whole(-1 - far, -1)}}) {
      all.push_back(
          {fmt::format("among_{}_{}", end, spread), {5, 53}, 1, 101, kDense, Shape{1, 53}, values});
    }
  }
  if (!is_usual || index_dtype != DType::i64) return all;
  // Large enough for a backend to split among threads, whichever axis it splits.
  all.insert(all.end(), {{"long", {50021}, 0, 1009, kDense},
                         {"many_rows", {701, 130}, 0, 300, kDense, Shape{701, 1}},
                         {"long_rows", {5, 20011}, 0, 3, kDense, Shape{5, 1}},
                         {"many_columns", {9, 4201}, 1, 32, kDense, Shape{1, 4201}},
                         {"large_inner", {211, 301}, 1, 97, kDense},
                         {"large_outer", {211, 301}, 0, 97, kDense}});
  for (const std::int64_t length : tail_lengths()) {
    all.push_back({"rows_of_" + std::to_string(length), {5, length}, 0, 4, kDense, Shape{5, 1}});
  }
  return all;
}

void add_picking(Trials& trials, DType dtype, DType index_dtype, const Picking& picking) {
  const auto rows = static_cast<double>(picking.rows);
  const Data indices{index_dtype, picking.picked,
                     picking.indices.value_or(Values::whole(-rows, rows - 1)), picking.stored};
  const std::string label =
      label_of(dtype, fmt::format("{}_by_{}", picking.label, name_of(index_dtype)));
  const std::string axis = fmt::format("axis {}", picking.axis);
  const Values any =
      is_float(dtype) ? Values::wide().with({kNan, kInfinity, -0.0}, 0.05) : Values::wide();
  trials.add<Gather>({picking.axis},
                     {label,
                      {{dtype, picking.table(), any}, indices, {dtype, picking.picked}},
                      {.signed_zeros = true},
                      picking.coverage,
                      axis});
  if (!opcode_info(Opcode::add).takes(dtype)) return;
  // Quarters add up exactly in any order, so one lost update shows however many there are.
  Values addends = is_float(dtype) ? Values::among({-2.75, -1, 0.25, 1.5, 3}) : Values::wide();
  if (is_float(dtype) && picking.stored)
    addends = addends.with({kNan, kInfinity, -kInfinity}, 0.002);
  Trial trial{label,
              {{dtype, picking.picked, addends}, indices, {dtype, picking.table(), addends}},
              {},
              picking.coverage,
              axis};
  trials.add<Scatter>({picking.axis, 0}, trial);
  trial.label += "_accumulate";
  trial.parameters += ", accumulate";
  trial.coverage &= ~kLayouts;
  trials.add<Scatter>({picking.axis, 1}, trial);
}

}  // namespace

// A scan along an axis ends in the reduction along it, and is as hard in the same places.
void add_scan_trials(Trials& trials) {
  for (const Borrowed<Reduce>& reduce : borrow<Reduce>(add_reduce_trials, trials.seed())) {
    const Data& x = reduce.operands[0];
    const auto reduction = Reduction{reduce.params.reduction};
    const bool is_plain = reduce.params.prologue.instruction_count == 1 && !x.stored;
    if (!is_plain || gives_position(reduction) || !std::has_single_bit(reduce.params.axes) ||
        x.dtype == DType::boolean) {
      continue;
    }
    // The large ones and the tails differ only in how they are split, which one reduction shows.
    const bool is_about_size = element_count(x.shape) > 10'000 || x.shape[0] == 3;
    if (is_about_size && reduction != Reduction::sum && !reduce.label.ends_with("/long")) continue;
    const int axis = std::countr_zero(reduce.params.axes);
    const std::int64_t signed_axis = axis + 1 == std::ssize(x.shape) ? -1 : axis;
    trials.add<Scan>({signed_axis, reduce.params.reduction}, {reduce.label,
                                                              {x, {x.dtype, x.shape}},
                                                              reduce.accuracy,
                                                              reduce.coverage,
                                                              fmt::format("axis {}", signed_axis)});
  }
}

void add_indexing_trials(Trials& trials) {
  std::vector<DType> dtypes(std::begin(kComputed), std::end(kComputed));
  dtypes.insert(dtypes.end(), std::begin(kHalves), std::end(kHalves));
  for (const DType dtype : dtypes) {
    for (const DType index_dtype : {DType::i64, DType::i32}) {
      for (const Picking& picking : pickings_for(dtype, index_dtype)) {
        add_picking(trials, dtype, index_dtype, picking);
      }
    }
  }
}

}  // namespace graft::check
