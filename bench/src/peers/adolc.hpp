#pragma once

#include <adolc/adouble.h>

#include "derivatives/problem.hpp"

namespace bench {

using AdolcFunction = adouble (*)(const std::span<const adouble>& x, Numbers data);

/// Records the function at each call, as Graft's tape does.
Contender adolc_recording(const Problem& problem, AdolcFunction function);
/// Records it once, and replays that, which is right only while the branches stay the same.
Contender adolc_replaying(const Problem& problem, AdolcFunction function);

}  // namespace bench
