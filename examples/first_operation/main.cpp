// One operation, on whichever backend the config picks. It needs only graft::core.
#include <graft/core.hpp>
#include <iostream>

int main() try {
  const graft::Runtime runtime;  // Follows GRAFT_CONFIG and GRAFT_BACKENDS; by default, native.
  const auto sigmoid = runtime.require<graft::Sigmoid>();  // Throws here if no backend has it.

  const auto x = graft::Tensor::from<float>({2, 3}, {-2, -1, 0, 1, 2, 3});
  const auto y = graft::Tensor::like(x);
  sigmoid(x, y);

  std::cout.precision(4);
  for (const float value : y.read<float>()) {
    std::cout << value << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
