#pragma once

#include <graft/capabilities/map_program.hpp>

#include "compiler/plan.hpp"

namespace graft::detail {

/// A plan in the making.
struct PlanBuilder : Plan {
  explicit PlanBuilder(const Runtime& chosen) : runtime(chosen) {}

  Location add_buffer(Buffer buffer);
  Location add_temporary(const Layout& layout, std::uint32_t alignment = Operand::kFullAlignment);
  void add_step(Step step);
  /// A Map that only moves data. The backend that wrote the first operand needs no transfer for it.
  void add_move(const MapProgram& program, const std::vector<Location>& operands, const char* what);
  /// A contiguous copy.
  Location copy_of(const Location& source, std::uint32_t alignment = Operand::kFullAlignment);

  std::vector<Operand> operands_at(const std::vector<Location>& locations) const;

  const Runtime& runtime;
};

/// Member `index`, in row-major order, of the batch on a view's first `batch_rank` axes.
View batch_member(const View& view, std::size_t batch_rank, std::int64_t index);

}  // namespace graft::detail
