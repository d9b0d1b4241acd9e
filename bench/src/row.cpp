#include "row.hpp"

#include <random>

namespace bench {

std::optional<graft::Runtime> Context::runtime_on(const std::string& backend) const {
  graft::Config alone = config;
  alone.backends = {backend};
  alone.routes.clear();
  try {
    return graft::Runtime(alone);
  } catch (const graft::ConfigError&) {
    return std::nullopt;
  }
}

graft::Tensor random_tensor(const graft::Shape& shape, unsigned seed, float scale) {
  std::minstd_rand random(seed + 1);
  std::uniform_real_distribution<float> uniform(-scale, scale);
  graft::Tensor tensor(graft::DType::f32, shape);
  for (float& value : tensor.overwrite<float>()) {
    value = uniform(random);
  }
  return tensor;
}

}  // namespace bench
