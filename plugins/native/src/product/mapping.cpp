#include "product/mapping.hpp"

#include <optional>
#include <ranges>

#include "product/cost.hpp"

namespace graft::native {
namespace {

/// A contraction's axes by the part that they play.
struct Groups {
  Nest batch, rows, columns, depth;
};

Groups group_axes(const Contraction& contraction, const Mapping& mapping) {
  const auto oriented = [&](Axis axis) {
    if (mapping.swapped) std::swap(axis.strides[kA], axis.strides[kB]);
    return axis;
  };
  Groups groups;
  std::ranges::transform(contraction.separate, std::back_inserter(groups.batch), oriented);
  for (const Axis& stated : contraction.axes) {
    const Axis axis = oriented(stated);
    const auto [a, b, c] = axis.strides;
    if (axis.extent == 1) continue;
    if (c == 0) {
      groups.depth.push_back(axis);
    } else if (b == 0) {
      groups.rows.push_back(axis);
    } else if (a == 0 || (mapping.form == Form::lanewise && a == 1)) {
      groups.columns.push_back(axis);
    } else {
      groups.batch.push_back(axis);
    }
  }
  return groups;
}

void order_outputs(Groups& groups, const Mapping& mapping, bool overlapping, Index lanes) {
  groups.batch = ordered_by(groups.batch, kC);
  groups.rows = ordered_by(groups.rows, mapping.stages_c ? kA : kC);
  // Neighbouring rows would each add to a part of the vector that the last one stored, and stall.
  if (overlapping && !groups.rows.empty() && groups.rows.back().strides[kC] % lanes != 0) {
    std::ranges::reverse(groups.rows);
  }
  groups.columns = ordered_by(groups.columns, mapping.stages_c ? kB : kC);
  if (mapping.form == Form::lanewise) {
    std::ranges::stable_partition(groups.columns, [](Axis axis) { return axis.strides[kA] == 0; });
  }
}

/// Gives c dense strides, and returns its axes with both those and its own.
Nest stage_outputs(Groups& groups) {
  Nest outputs;
  Index stride = 1;
  for (Nest* const nest : {&groups.columns, &groups.rows, &groups.batch}) {
    for (Axis& axis : std::views::reverse(*nest)) {
      outputs.insert(outputs.begin(), {axis.extent, {stride, 0, axis.strides[kC]}});
      axis.strides[kC] = stride;
      stride *= axis.extent;
    }
  }
  return merged(outputs);
}

bool ends_in_run(const Nest& nest, const Offsets& strides, Index least) {
  return !nest.empty() && nest.back().strides == strides && nest.back().extent >= least;
}

bool lay_vectors_along_depth(Mapping& mapping, const Groups& groups, Index lanes) {
  const Nest depth = merged(ordered_by(groups.depth, kA));
  if (!ends_in_run(depth, {1, 1, 0}, lanes)) return false;
  mapping.depth = VectorNest::of_vectors(depth, lanes, true);
  mapping.columns = VectorNest::of_elements(merged(groups.columns));
  return true;
}

bool lay_vectors_along_columns(Mapping& mapping, const Groups& groups, Index lanes) {
  Nest columns = groups.columns;
  if (mapping.packs_b) {
    mapping.b_columns = merged(columns);
    for (Axis& axis : columns) {
      axis.strides[kB] = 0;
    }
  }
  columns = merged(columns);
  const bool lanewise = mapping.form == Form::lanewise;
  const bool loads_in_place = lanewise || !mapping.packs_b;
  const Offsets run{lanewise ? 1 : 0, mapping.packs_b ? 0 : 1, 1};
  if (!ends_in_run(columns, run, loads_in_place ? lanes : 1)) {
    if (loads_in_place) return false;
    // One element to a vector is slow, but fits any strides.
    columns.push_back({1, run});
  }
  mapping.columns = VectorNest::of_vectors(columns, lanes, loads_in_place);
  return true;
}

/// Completes a mapping of which the first four fields are chosen, unless strides rule it out.
std::optional<Mapping> completed(Mapping mapping, const Contraction& contraction,
                                 const Machine& machine) {
  const FloatRoutines& floats = machine.floats(contraction.dtype);
  Groups groups = group_axes(contraction, mapping);
  order_outputs(groups, mapping, contraction.overlapping, floats.lanes);
  if (mapping.stages_c) mapping.outputs = stage_outputs(groups);
  mapping.batch = merged(groups.batch);
  mapping.rows = merged(groups.rows);
  const bool constant_b = contraction.constant[mapping.swapped ? kA : kB];
  if (mapping.form == Form::dot) {
    if (!lay_vectors_along_depth(mapping, groups, floats.lanes)) return std::nullopt;
  } else {
    if (!lay_vectors_along_columns(mapping, groups, floats.lanes)) return std::nullopt;
    // Order matters most to b, whose vectors are read or packed at each call, unless it is
    // constant.
    const std::size_t leader = mapping.packs_b && constant_b ? kA : kB;
    mapping.depth = VectorNest::of_elements(merged(ordered_by(groups.depth, leader)));
  }
  fit_tile_and_count_cycles(mapping, floats, machine, constant_b);
  return mapping;
}

Mapping cheapest(const Contraction& contraction, const Machine& machine, bool must_stage) {
  std::optional<Mapping> best;
  for (const Form form : {Form::outer, Form::dot, Form::lanewise}) {
    for (unsigned choices = 0; choices < 8; ++choices) {
      const Mapping choice{form, (choices & 1) != 0, (choices & 2) != 0, (choices & 4) != 0};
      if (choice.stages_c ? contraction.overlapping : must_stage) continue;
      if (form == Form::dot && choice.packs_b) continue;
      std::optional<Mapping> mapping = completed(choice, contraction, machine);
      if (mapping && (!best || mapping->cycles < best->cycles)) best = std::move(mapping);
    }
  }
  return *best;
}

/// Long sums with few results are split, so that threads read different parts of a and b.
Index split_count(const Mapping& mapping) {
  constexpr Index kLeastSteps = 512;
  constexpr double kLeastCycles = 1e5;
  constexpr Index kMostPartialResults = 1 << 15;
  const Index results = volume(mapping.batch) * volume(mapping.rows) * mapping.columns.count() *
                        mapping.columns.lanes;
  const auto by_work =
      static_cast<Index>(std::min<double>(mapping.cycles / kLeastCycles, Mapping::kMostSplits));
  const Index splits =
      std::min({by_work, mapping.depth.count() / kLeastSteps, kMostPartialResults / results});
  return static_cast<Index>(std::bit_floor<std::uint64_t>(std::max<Index>(splits, 1)));
}

}  // namespace

VectorNest VectorNest::of_vectors(Nest elements, Index lanes, bool steps_back) {
  Axis& inner = elements.back();
  const Index run = std::exchange(inner.extent, divide_up(inner.extent, lanes));
  for (Index& stride : inner.strides) {
    stride *= lanes;
  }
  return {std::move(elements), run, lanes, steps_back};
}

bool Mapping::has_far_steps(std::size_t operand, Index element_bytes) const {
  constexpr Index kFarBytes = 512;
  return !depth.nest.empty() &&
         std::abs(depth.nest.back().strides[operand]) * element_bytes >= kFarBytes;
}

Nest Mapping::b_batch() const {
  Nest distinct = batch;
  std::erase_if(distinct, [](const Axis& axis) { return axis.strides[kB] == 0; });
  return distinct;
}

Mapping choose_mapping(const Contraction& contraction, const Machine& machine) {
  Mapping mapping = cheapest(contraction, machine, false);
  if (contraction.overlapping || split_count(mapping) == 1) return mapping;
  mapping = cheapest(contraction, machine, true);
  mapping.splits = split_count(mapping);
  return mapping;
}

}  // namespace graft::native
