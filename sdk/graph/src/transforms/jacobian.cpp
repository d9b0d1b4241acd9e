// A Jacobian is one sweep, mapped over all the unit vectors at once.
#include <graft/graph/derivatives.hpp>
#include <graft/graph/elementwise.hpp>
#include <graft/graph/views.hpp>

#include "transforms/batching.hpp"

namespace graft::detail {
namespace {

using Blocks = std::vector<Leaves>;

/// The values for each unit vector in the place of `direction`, along a new first axis.
Arrays for_each_unit(const Arrays& values, const Array& direction) {
  const std::int64_t count = direction.size();
  const Array units = cast(expand_dims(arange(count), 1) == arange(count), direction.dtype());
  const Batched batch{count, {reshape(units, joined({count}, direction.shape()))}, {true}};
  return batched_graph(values, {&direction, 1}, batch).spread();
}

Array as_block(const Array& elements, const Array& output, const Array& variable) {
  return reshape(elements, joined(output.shape(), variable.shape()));
}

Blocks by_rows(const Leaves& outputs, const Leaves& variables) {
  Blocks blocks;
  for (const Array& output : outputs) {
    const Array cotangent = placeholder_like(output);
    Leaves& rows = blocks.emplace_back(
        for_each_unit(pull_back({&output, 1}, {&cotangent, 1}, variables), cotangent));
    for (std::size_t i = 0; i < rows.size(); ++i) {
      rows[i] = as_block(rows[i], output, variables[i]);
    }
  }
  return blocks;
}

Blocks by_columns(const Leaves& outputs, const Leaves& variables) {
  Blocks blocks(outputs.size());
  for (const Array& variable : variables) {
    const Array tangent = placeholder_like(variable);
    const Arrays columns =
        for_each_unit(values_and_tangents(outputs, {variable}, {tangent}).second, tangent);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      const Array block = with_first_axis_at(columns[i], outputs[i].rank());
      blocks[i].push_back(cast(as_block(block, outputs[i], variable), variable.dtype()));
    }
  }
  return blocks;
}

std::int64_t total_size(const Leaves& arrays) {
  std::int64_t size = 0;
  for (const Array& array : arrays) {
    size += array.size();
  }
  return size;
}

}  // namespace

Blocks jacobian_blocks(const Leaves& outputs, const Leaves& variables, Mode mode) {
  const bool forwards =
      mode == Mode::cheaper ? total_size(variables) <= total_size(outputs) : mode == Mode::forward;
  return forwards ? by_columns(outputs, variables) : by_rows(outputs, variables);
}

}  // namespace graft::detail
