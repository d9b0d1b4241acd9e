#pragma once

#include <graft/nn/layer.hpp>

namespace graft::nn {

struct DenseOptions {
  bool bias = true;
};

/// x weight' + bias, over the last axis.
Layer dense(std::int64_t outputs, const DenseOptions& options = {});

/// For each integer from 0 to under `count`, a vector of `size` along a new last axis. Any other
/// integer gives NaN, which stops training.
Layer embedding(std::int64_t count, std::int64_t size, DType dtype = DType::f32);

}  // namespace graft::nn
