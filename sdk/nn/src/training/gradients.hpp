// What happens to gradients between the backward pass and the optimiser.
#pragma once

#include <graft/nn/trainer.hpp>

namespace graft::nn::detail {

/// The sum of each array over the processes, in one exchange for each dtype.
std::vector<Array> summed_over_processes(std::vector<Array> arrays);

/// One bool: whether every float among the arrays is finite.
Array all_finite(std::span<const Array> arrays);

/// One bool: whether an update can take these gradients, before they are clipped. Unless they will
/// be, their squares must be finite too, since an optimiser may remember those.
Array are_usable(std::vector<Array> gradients, const TrainerOptions& options);

/// By value and then by norm, as the options say.
std::vector<Array> clipped(std::vector<Array> gradients, const TrainerOptions& options);

}  // namespace graft::nn::detail
