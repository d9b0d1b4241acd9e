#pragma once

#include <cstdint>
#include <random>
#include <string_view>
#include <vector>

namespace graft::check {

/// Numbers that depend only on a seed and a name, so that a case is the same when it runs alone.
/// The standard's distributions differ between libraries; its engines do not.
class Random {
 public:
  Random(std::uint64_t seed, std::string_view name) {
    std::vector<std::uint32_t> words(name.begin(), name.end());
    words.push_back(static_cast<std::uint32_t>(seed));
    words.push_back(static_cast<std::uint32_t>(seed >> 32));
    std::seed_seq sequence(words.begin(), words.end());
    engine_.seed(sequence);
  }

  std::uint64_t bits() { return engine_(); }

  double uniform(double low, double high) {
    const double share = static_cast<double>(bits() >> 11) * 0x1p-53;
    return low * (1 - share) + high * share;
  }

  /// Both ends included.
  std::int64_t whole(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(bits() % static_cast<std::uint64_t>(high - low + 1));
  }

  bool chance(double probability) { return uniform(0, 1) < probability; }

  template <class Range>
  auto pick(const Range& choices) {
    return choices[bits() % std::size(choices)];
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace graft::check
