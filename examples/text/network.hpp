#pragma once

#include <graft/nn.hpp>

/// From characters' numbers [batch, time] to the scores of each one's successor.
inline graft::nn::Layer character_network(std::int64_t alphabet, std::int64_t hidden) {
  namespace nn = graft::nn;
  return nn::sequence({nn::embedding(alphabet, 32), nn::lstm(hidden), nn::dense(alphabet)});
}
