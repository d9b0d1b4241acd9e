// The smallest plugin: ReLU on contiguous float32.
#include <graft/plugin.hpp>

struct Relu : graft::plugin::Implements<graft::Relu> {
  void run(In<float> x, Out<float> y) const {
    for (std::size_t i = 0; i < x.size(); ++i) {
      y[i] = x[i] < 0 ? 0 : x[i];  // In this order, NaN stays NaN.
    }
  }
};

GRAFT_PLUGIN("tiny", "1.0.0", Relu)
