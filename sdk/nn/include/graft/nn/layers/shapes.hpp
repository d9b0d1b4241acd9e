// Layers that only rearrange each example. Their shapes and axes leave the batch out.
#pragma once

#include <graft/nn/layer.hpp>

namespace graft::nn {

Layer identity();

/// Gives each example this shape, in which one extent may be -1.
Layer reshape(const Shape& shape);

/// Joins all the axes after the batch.
Layer flatten();

/// Swaps the two axes after the batch, as between [batch, channels, time] for a convolution and
/// [batch, time, features] for a recurrent layer.
Layer transpose();

/// From [batch, time, ...], what belongs to the last time.
Layer last_step();

}  // namespace graft::nn
