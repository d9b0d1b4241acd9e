#include "row.hpp"

#include <cmath>
#include <graft/command_line.hpp>
#include <random>
#include <regex>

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

void keep_matching(Rows& rows, const std::string& pattern) {
  std::erase_if(rows, [wanted = std::regex(pattern)](const Row& row) {
    return !std::regex_search(row.name, wanted);
  });
  if (rows.empty()) throw graft::UsageError("no row's name matches \"" + pattern + "\"");
}

std::int64_t Sizes::operator()(std::int64_t least, std::int64_t most) {
  std::mt19937_64 random(state_);
  state_ = random();
  const double fraction = std::ldexp(static_cast<double>(state_), -64);
  const auto first = static_cast<double>(least);
  return std::llround(first * std::pow(static_cast<double>(most) / first, fraction));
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
