// Finds a spring's stiffness and damping from its motion, by differentiating a simulation of it.
#include <graft/scalar.hpp>
#include <iostream>
#include <print>

namespace {

constexpr double kTimeStep = 0.01;

/// The position and velocity one step later. It serves plain and active numbers alike.
auto advance(const auto& state, const auto& stiffness, const auto& damping) {
  const auto [position, velocity] = state;
  const auto faster = velocity - kTimeStep * (stiffness * position + damping * velocity);
  return std::array{position + kTimeStep * faster, faster};
}

}  // namespace

int main() try {
  std::vector<double> observed;
  for (std::array state{1.0, 0.0}; observed.size() < 300; state = advance(state, 4.0, 0.3)) {
    observed.push_back(state[0]);
  }

  const auto misfit = [&](const auto& guess) {
    const auto step = [&](auto state, double seen) {
      const auto& [motion, error] = state;
      return std::pair(advance(motion, guess[0], guess[1]), error + pow(motion[0] - seen, 2));
    };
    const std::pair start(std::array{1.0, 0.0}, 0.0);
    return graft::scalar::fold(step, start, observed).second / observed.size();
  };

  std::array guess{3.0, 1.0};
  std::array<double, 2> gradient{};
  for (int turn = 0; turn < 500; ++turn) {
    graft::scalar::grad(misfit, guess, gradient);
    guess[0] -= 2 * gradient[0];
    guess[1] -= 2 * gradient[1];
  }
  std::println("stiffness {:.3f}, damping {:.3f}", guess[0], guess[1]);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
