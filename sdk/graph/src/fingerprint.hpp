#pragma once

#include "node.hpp"

namespace graft::detail {

/// Bytes that are equal for two graphs only if they differ in nothing but their data and the
/// identity of their placeholders. `order` has every node behind the results, each after its
/// inputs.
std::string fingerprint_of(std::span<const Array> order, std::span<const Array> results);

}  // namespace graft::detail
