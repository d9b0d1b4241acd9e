#pragma once

#include <graft/abi/params/image.h>

#include <graft/nn/layer.hpp>

namespace graft::nn {

struct BatchNormOptions {
  double epsilon = 1e-5;
  double momentum = 0.1;  ///< A batch's weight in the running statistics.
  bool affine = true;     ///< Whether it has a weight and a bias.
};

/// Normalises each channel of [batch, channels, ...]: in training by the batch's statistics, over
/// all processes, and in evaluation by their running means. A batch with one value for each channel
/// has no variance, and leaves those as they are.
Layer batch_norm(const BatchNormOptions& options = {});

struct LayerNormOptions {
  std::int64_t axes = 1;  ///< How many of the last axes are normalised together.
  double epsilon = 1e-5;
  bool affine = true;
};

/// Normalises each example by its own statistics, alike in training and evaluation.
Layer layer_norm(const LayerNormOptions& options = {});

/// Local response normalisation across channels; see graft::Lrn.
Layer lrn(const graft_lrn_params& params = {});

}  // namespace graft::nn
