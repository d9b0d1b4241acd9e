// A backend for Graft. To use it, put its folder in GRAFT_PLUGIN_PATH and its name in `backends`.
#include <cmath>
#include <graft/plugin.hpp>

namespace {

// One struct for each capability. Whatever is left out, or declined, goes to the next backend.
struct Sigmoid : graft::plugin::Implements<graft::Sigmoid> {
  // The parameters say what it accepts: here, contiguous float32. Several threads may call it.
  // NOLINTNEXTLINE(readability-convert-member-functions-to-static): a kernel is an object.
  void run(In<float> x, Out<float> y) const {
    for (std::size_t i = 0; i < x.size(); ++i) {
      y[i] = 1 / (1 + std::exp(-x[i]));
    }
  }
};

}  // namespace

GRAFT_PLUGIN("plugin_name", "0.1.0", Sigmoid)
