#include <graft/core.hpp>
#include <iostream>

#include "swish.hpp"

int main() try {
  const graft::Runtime runtime;
  const auto swish = runtime.require<acme::Swish>();
  const auto x = graft::Tensor::from<float>({3}, {-1, 0, 1});
  const auto y = graft::Tensor::like(x);
  swish(x, y);
  for (const float value : y.read<float>()) {
    std::cout << value << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
