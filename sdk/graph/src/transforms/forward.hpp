#pragma once

#include "control/compound.hpp"

namespace graft::detail {

/// One forward sweep from the variables. The values that it returns equal the outputs, and share
/// their loops with the tangents.
Tangents push_forward(std::span<const Array> outputs, Tangents variables);

}  // namespace graft::detail
