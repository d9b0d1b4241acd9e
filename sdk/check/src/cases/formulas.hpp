#pragma once

#include <graft/check/trials.hpp>

namespace graft::check {

/// Maps that normalise, activate and quantise.
void add_formula_trials(Trials& trials);

}  // namespace graft::check
