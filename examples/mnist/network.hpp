#pragma once

#include <graft/nn.hpp>

/// A small CNN, from images [batch, 28, 28] of bytes to the scores of ten classes.
inline graft::nn::Layer mnist_network() {
  using namespace graft;
  // clang-format off
  return nn::sequence({
      [](const Array& pixels) { return expand_dims(cast(pixels, DType::f32) / 255, 1); },
      nn::conv(10, 5), nn::max_pool(2), nn::relu(),
      nn::conv(16, 5), nn::max_pool(2), nn::relu(),
      nn::flatten(),
      nn::dense(80), nn::sigmoid(),
      nn::dense(10),
  });
  // clang-format on
}
