#pragma once

#include <graft/capabilities/map.hpp>
#include <optional>

#include "product/mapping.hpp"

namespace graft::native {

/// An epilogue that tiles apply in their registers: clip(sums + bias + residual, least, most), or
/// any part of that. The numbers are those of the epilogue's operands.
struct EndingPlan {
  std::optional<std::size_t> row_bias{}, column_bias{}, residual{};
  double least = -Ending::kUnbounded, most = Ending::kUnbounded;

  /// Nothing if the program is another, or if its operands do not lie as these tiles need.
  static std::optional<EndingPlan> of(const Problem<Map>& epilogue, const Mapping& mapping);
  /// Likewise for vectors along an image's channels, which count as the columns.
  static std::optional<EndingPlan> along_channels(const Problem<Map>& epilogue);

  Ending bound_to(const graft_buffer* operands) const;
};

}  // namespace graft::native
