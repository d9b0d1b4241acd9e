#pragma once

#include "machine.hpp"

namespace graft::native {

/// Offers the capabilities of this folder, which are bound by memory and not by arithmetic.
void offer_streams(Machine& machine);

}  // namespace graft::native
