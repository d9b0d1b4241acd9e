#pragma once

#include <graft/capabilities/map.hpp>
#include <optional>

#include "product/mapping.hpp"

namespace graft::native {

/// An epilogue that tiles apply in their registers: max(sums + bias + residual, 0), or any part of
/// that. The numbers are those of the epilogue's operands.
struct EndingPlan {
  std::optional<std::size_t> row_bias{}, column_bias{}, residual{};
  bool rectifies = false;

  /// Nothing if the program is another, or if its operands do not lie as these tiles need.
  static std::optional<EndingPlan> of(const Problem<Map>& epilogue, const Mapping& mapping);

  Ending bound_to(const graft_buffer* operands) const;
};

}  // namespace graft::native
