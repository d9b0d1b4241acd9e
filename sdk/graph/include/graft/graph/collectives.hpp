// Arrays across the processes of a group, such as those that mpirun starts. Every process must
// compute the same collectives. A program runs them in the order in which they were written.
#pragma once

#include <graft/core/runtime.hpp>
#include <graft/graph/array.hpp>

namespace graft {

/// This process's place among those that work together.
struct Group {
  std::int64_t rank = 0;
  std::int64_t size = 1;
};

/// The group of the backend that AllReduce is routed to, or one of this process alone if there is
/// none. Throws ConfigError if mpirun has started several processes and no backend joins them.
Group group_of(const Runtime& runtime);

/// The sum of every process's `x`. Its derivative is that of the sum of all their objectives.
Array all_reduce(const Array& x);

/// The `x` of the process of rank `root`. It has no derivative.
Array broadcast(const Array& x, std::int64_t root = 0);

}  // namespace graft
