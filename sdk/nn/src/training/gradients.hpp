// What happens to gradients between the backward pass and the optimiser.
#pragma once

#include <graft/nn/trainer.hpp>

namespace graft::nn::detail {

/// The sum of each array over the processes, in one exchange for each dtype.
std::vector<Array> summed_over_processes(std::vector<Array> arrays);

/// By value and then by norm, as the options say.
std::vector<Array> clipped(std::vector<Array> gradients, const TrainerOptions& options);

}  // namespace graft::nn::detail
