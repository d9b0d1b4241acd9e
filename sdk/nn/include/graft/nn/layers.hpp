// Parameters have PyTorch's names, layouts and initial ranges. An activation, such as graft::relu,
// is a layer as it is.
#pragma once

#include <graft/graph/image.hpp>
#include <graft/nn/layer.hpp>

namespace graft::nn {

/// x weight' + bias, over the last axis.
Layer dense(std::int64_t outputs);

/// A convolution with `filters` windows of `size`, and a bias for each.
Layer conv(std::int64_t filters, const PerAxis& size, const ConvolutionOptions& options = {});

Layer max_pool(const PerAxis& size, const PoolOptions& options = {});

/// Joins all the axes after the batch.
Layer flatten();

/// Each layer in turn, in scopes "0", "1" and so on. A ShapeError says which did not fit.
Layer sequence(std::vector<Layer> layers);

}  // namespace graft::nn
