#pragma once

#include "kernels/product.hpp"

namespace graft::kernel_source {

std::int64_t tile_count(const Target& target, const Contraction& contraction);

/// The spaces are arranged, and move "result" and the epilogue's streams. With several parts, each
/// sums its share of the terms into a dense result of its own, right after the one before.
void plan_tiles(Planner& planner, const Contraction& contraction, const Expression& epilogue,
                std::int64_t parts);

}  // namespace graft::kernel_source
