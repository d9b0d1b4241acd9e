// A model that uses most kinds of kernel, for tests that put Graft under load.
#pragma once

#include <graft/graph.hpp>

#include "support/catch.hpp"

namespace graft::test {

using Floats = std::vector<float>;

inline Runtime runtime_with(std::vector<std::string> backends, std::size_t threads) {
  return Runtime({.backends = std::move(backends),
                  .threads = threads,
                  .plugin_path = {GRAFT_TEST_PLUGIN_DIR}});
}

/// Evaluated float32 in (-1, 1), which follows the seed.
inline Array wave(const Shape& shape, int seed) {
  Floats values(element_count(shape));
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = static_cast<float>((i * 7919 + seed * 104'729UL) % 2001) / 1001 - 1;
  }
  return Array::from<float>(shape, values);
}

inline Array images(std::int64_t batch, int seed) { return wave({batch, 3, 16, 16}, seed); }

/// A small CNN's scores. Its weights are constants, which backends pack and threads share.
struct Classifier {
  Array filters = wave({16, 3, 3, 3}, 1);
  Array weights = wave({16 * 8 * 8, 10}, 2);

  Array operator()(const Array& x) const {
    const Array features = max_pool(relu(convolution(x, filters, {.padding = 1})), 2);
    return softmax(sigmoid(matmul(reshape(features, {x.extent(0), -1}), weights) / 100));
  }
};

}  // namespace graft::test
