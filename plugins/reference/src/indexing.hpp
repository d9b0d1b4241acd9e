#pragma once

#include <cstring>
#include <memory>

#include "reduce.hpp"

namespace graft::reference {

struct ScanKernel : plugin::Implements<Scan> {
  explicit ScanKernel(Problem scan) : problem(std::move(scan)) {}

  void run(const Call& call) const {
    const Operand& x = problem.x;
    const std::size_t axis = resolve_axis(problem.params.axis, x.rank());
    Shape lines = x.shape;
    lines[axis] = 1;
    for_each_position(lines, [&](Dims position) {
      Accumulator accumulator(static_cast<Reduction>(problem.params.reduction), x.dtype);
      for (; position[axis] < x.shape[axis]; ++position[axis]) {
        accumulator.take(load(x.dtype, call.data<const void>(0), offset_of(position, x.strides)));
        store(x.dtype, call.data<void>(1), offset_of(position, problem.y.strides),
              accumulator.result());
      }
    });
  }

  Problem problem;
};

/// The position in a table of this shape that the index at `position` picks, if it is in range.
template <class C>
std::optional<Dims> picked(const Problem<C>& problem, const Shape& table, const void* indices,
                           Dims position) {
  const std::size_t axis = resolve_axis(problem.params.axis, table.size());
  const std::int64_t index =
      load(problem.indices.dtype, indices, offset_of(position, problem.indices.strides)).integer;
  if (index < -table[axis] || index >= table[axis]) return std::nullopt;
  position[axis] = index < 0 ? index + table[axis] : index;
  return position;
}

struct GatherKernel : plugin::Implements<Gather> {
  explicit GatherKernel(Problem gather) : problem(std::move(gather)) {}

  void run(const Call& call) const {
    const auto bytes = static_cast<std::int64_t>(size_of(problem.x.dtype));
    for_each_position(problem.y.shape, [&](const Dims& position) {
      std::byte* target = call.data<std::byte>(2) + bytes * offset_of(position, problem.y.strides);
      if (const auto source = picked(problem, problem.x.shape, call.data<void>(1), position)) {
        const std::int64_t offset = offset_of(*source, problem.x.strides);
        std::memcpy(target, call.data<std::byte>(0) + bytes * offset, bytes);
      } else {
        std::memset(target, 0, bytes);
      }
    });
  }

  Problem problem;
};

/// Sums in a row-major workspace, and rounds each sum once.
struct ScatterKernel : plugin::Implements<Scatter> {
  explicit ScatterKernel(Problem scatter) : problem(std::move(scatter)) {}

  std::size_t workspace_bytes() const { return problem.y.size() * sizeof(Number); }

  void run(const Call& call) const {
    const Operand& y = problem.y;
    const Strides row_major = Layout::dense(y.dtype, y.shape).strides;
    auto* const sums = plugin::address_of<Number>(call.workspace);
    Number* next = sums;
    for_each_offset(y, [&](std::int64_t offset) {
      const bool accumulates = problem.params.accumulate != 0;
      std::construct_at(next++, accumulates ? load(y.dtype, call.data<void>(2), offset) : Number{});
    });
    for_each_position(problem.updates.shape, [&](const Dims& position) {
      const auto target = picked(problem, y.shape, call.data<void>(1), position);
      if (!target) return;
      const std::int64_t offset = offset_of(position, problem.updates.strides);
      Number& sum = sums[offset_of(*target, row_major)];
      sum = apply(Opcode::add, y.dtype, sum, load(y.dtype, call.data<void>(0), offset));
    });
    next = sums;
    for_each_offset(
        y, [&](std::int64_t offset) { store(y.dtype, call.data<void>(2), offset, *next++); });
  }

  Problem problem;
};

}  // namespace graft::reference
