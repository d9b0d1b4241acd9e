// How well a network does on a dataset, in evaluation mode. Every process measures all of it.
#pragma once

#include <graft/core/runtime.hpp>
#include <graft/nn/dataset.hpp>
#include <graft/nn/losses.hpp>
#include <graft/nn/network.hpp>

namespace graft::nn {

/// The mean of a loss, or of any other mean over a batch.
double mean_loss(const Runtime& runtime, const Network& network, const Loss& loss,
                 const Dataset& data, std::int64_t batch_size = 256);

/// The share of labels that are the position of the network's largest output.
double accuracy(const Runtime& runtime, const Network& network, const Dataset& data,
                std::int64_t batch_size = 256);

}  // namespace graft::nn
