#pragma once

#include "stage.hpp"

namespace graft::check {

/// The first thing that a call on this stage did wrong, in words, or nothing. `tolerance` is the
/// relative error that the plugin declares.
std::string find_fault(const Stage& stage, const Sample& sample, const Answer& answer,
                       double tolerance);

}  // namespace graft::check
