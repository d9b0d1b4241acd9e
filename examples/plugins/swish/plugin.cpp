#include <cmath>
#include <graft/plugin.hpp>

#include "swish.hpp"

struct Swish : graft::plugin::Implements<acme::Swish> {
  void run(In<float> x, Out<float> y) const {
    for (std::size_t i = 0; i < x.size(); ++i) {
      y[i] = x[i] / (1 + std::exp(-x[i]));
    }
  }
};

GRAFT_PLUGIN("swish", "1.0.0", Swish)
