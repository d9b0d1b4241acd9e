#pragma once

#include <graft/core.hpp>
#include <memory>

#include "simulator/simulator.hpp"
#include "support/catch.hpp"

namespace graft::test {

using Floats = std::vector<float>;

/// Starts a test with one idle sm_90 device and no counts.
struct Simulated {
  Simulation& gpu = simulation();

  Simulated() {
    std::destroy_at(&gpu);
    std::construct_at(&gpu);
  }

  static Config alone(std::map<std::string, std::string> settings = {}) {
    Config config{.backends = {"cuda"}};
    for (auto& [key, value] : settings) {
      config.plugins["cuda"][key] = std::move(value);
    }
    return config;
  }
};

inline Tensor filled(float value, const Shape& shape) {
  return Tensor::from<float>({}, {value}).broadcast_to(shape).clone();
}

}  // namespace graft::test
