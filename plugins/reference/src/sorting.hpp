#pragma once

#include <algorithm>
#include <cmath>
#include <graft/capabilities/sorting.hpp>
#include <numeric>

#include "interpreter.hpp"

namespace graft::reference {

struct ArgsortKernel : plugin::Implements<Argsort> {
  explicit ArgsortKernel(Problem argsort)
      : problem(std::move(argsort)), axis(resolve_axis(problem.params.axis, problem.x.rank())) {}

  std::size_t workspace_bytes() const { return problem.x.shape[axis] * sizeof(std::int64_t); }

  void run(const Call& call) const {
    const Operand& x = problem.x;
    const std::span order(plugin::address_of<std::int64_t>(call.workspace), x.shape[axis]);
    Shape lines = x.shape;
    lines[axis] = 1;
    for_each_position(lines, [&](Dims position) {
      const std::int64_t start = offset_of(position, x.strides);
      const auto element = [&](std::int64_t i) {
        return load(x.dtype, call.data<const void>(0), start + i * x.strides[axis]);
      };
      std::ranges::iota(order, 0);
      std::ranges::sort(order, [&](std::int64_t i, std::int64_t j) {
        const Number a = element(i);
        const Number b = element(j);
        return precedes(a, b) || (!precedes(b, a) && i < j);
      });
      for (; position[axis] < problem.positions.shape[axis]; ++position[axis]) {
        call.data<std::int64_t>(1)[offset_of(position, problem.positions.strides)] =
            order[position[axis]];
      }
    });
  }

  bool precedes(Number a, Number b) const {
    if (problem.params.descending != 0) std::swap(a, b);
    if (std::isnan(b.real)) return !std::isnan(a.real);
    return apply(Opcode::less, problem.x.dtype, a, b).integer != 0;
  }

  Problem problem;
  std::size_t axis;
};

}  // namespace graft::reference
