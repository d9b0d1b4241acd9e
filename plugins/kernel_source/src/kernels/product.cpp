// Chooses how a contraction is computed: in tiles, with the terms split among groups if the tiles
// are few, or as a plain reduction if a tile would be mostly empty.
#include "kernels/product.hpp"

#include <algorithm>

#include "kernels/fold.hpp"
#include "kernels/map.hpp"
#include "kernels/tiles.hpp"
#include "language/arithmetic.hpp"

namespace graft::kernel_source {
namespace {

// A matrix with fewer elements fills less than a sixteenth of the smallest tile.
constexpr std::int64_t kLeastForTiles = 64;
// About two groups for each multiprocessor of a large GPU.
constexpr std::int64_t kEnoughGroups = 256;
// With fewer terms to a part, writing and adding its sums costs more than the parallelism gains.
constexpr std::int64_t kLeastPartLength = 512;
// Each stream takes shared memory for every row and column of a tile, of which 32 KB is promised.
constexpr std::size_t kMostFusedStreams = 6;

/// Puts streams over the result's shape in the place of its coordinates.
Space projected(Space space, const Streams& streams) {
  for (Axis& axis : space.axes) {
    for (const auto& [name, strides] : streams) {
      for (std::size_t i = 0; i < strides.size(); ++i) {
        axis.steps[name] += axis.step(result_axis(i)) * strides[i];
      }
    }
    std::erase_if(axis.steps, [](const auto& step) { return step.first.starts_with("axis"); });
  }
  return space;
}

Contraction projected(Contraction contraction, Streams streams) {
  streams["result"] = contraction.result.strides;
  contraction.matrices = projected(contraction.matrices, streams).arranged_for("result");
  contraction.rows = projected(contraction.rows, streams).arranged_for("left");
  contraction.columns = projected(contraction.columns, streams).arranged_for("right");
  contraction.terms = contraction.terms.arranged_for("right");
  return contraction;
}

/// Names the factors' streams as a program's inputs.
Space with_factors_as_inputs(Space space) {
  const auto rename = [](Steps& steps) {
    steps[input_name(0)] = std::exchange(steps["left"], 0);
    steps[input_name(1)] = std::exchange(steps["right"], 0);
  };
  rename(space.origin);
  for (Axis& axis : space.axes) {
    rename(axis.steps);
  }
  return space;
}

void plan_as_reduction(Planner& planner, const Contraction& given) {
  const Contraction all = projected(given, {});
  MapBuilder builder;
  const MapValue left = widened_input(builder, all.left.dtype);
  builder.output(left * widened_input(builder, all.right.dtype));
  plan_fold(planner, {Reduction::sum,
                      {builder.program(), {all.left, all.right}},
                      with_factors_as_inputs(all.matrices * all.rows * all.columns),
                      with_factors_as_inputs(all.terms),
                      all.result,
                      input_name(all.rows.size() > all.columns.size() ? 0 : 1),
                      all.window});
}

void plan_in_parts(Planner& planner, const Contraction& whole, std::int64_t parts) {
  const DType real = arithmetic_dtype(whole.left.dtype);
  const std::int64_t size = whole.result.size();
  Contraction part = whole;
  part.result = {Layout::dense(real, whole.result.shape, whole.result.axis_order()),
                 planner.scratch(real, parts * size).location};
  plan_tiles(planner, projected(part, {}), {identity_program(real), {part.result}}, parts);
  plan_sum_of_parts(planner, part.result, parts, whole.result);
}

/// The dtype in which an epilogue takes the sum.
DType sum_dtype(const Expression& epilogue) { return epilogue.inputs[0].dtype; }

}  // namespace

void plan_product(Planner& planner, const Contraction& contraction, const Expression& epilogue) {
  const std::int64_t rows = contraction.rows.size();
  const std::int64_t columns = contraction.columns.size();
  const bool is_thin = rows == 1 || columns == 1 || rows * columns < kLeastForTiles;
  const std::int64_t parts = std::min(kEnoughGroups / tile_count(planner.target, contraction),
                                      contraction.terms.size() / kLeastPartLength);
  const Streams streams = epilogue.streams(contraction.result.shape);
  if (!is_thin && parts <= 1 && streams.size() <= kMostFusedStreams) {
    plan_tiles(planner, projected(contraction, streams), epilogue, 1);
    return;
  }
  if (epilogue.program.instruction_count > 1 ||
      opcode_of(epilogue.program.instructions[0]) != Opcode::input ||
      epilogue.program.instructions[0].immediate.integer != 0) {
    Contraction plain = contraction;
    Expression rest = epilogue;
    rest.inputs[0] = plain.result = planner.scratch_like(contraction.result, sum_dtype(epilogue));
    plan_product(planner, plain);
    plan_map(planner, rest, {contraction.result});
  } else if (is_thin) {
    plan_as_reduction(planner, contraction);
  } else {
    plan_in_parts(planner, contraction, std::max<std::int64_t>(parts, 1));
  }
}

void plan_product(Planner& planner, const Contraction& contraction) {
  plan_product(planner, contraction,
               {identity_program(contraction.result.dtype), {contraction.result}});
}

Expression epilogue_of(const MapProgram& program, const std::vector<View>& operands) {
  Expression epilogue{program, {operands.begin() + 1, operands.end() - 1}};
  epilogue.inputs[0] = operands.back();
  return epilogue;
}

}  // namespace graft::kernel_source
