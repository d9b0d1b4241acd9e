#pragma once

#include <cstdint>
#include <iterator>
#include <string_view>

namespace graft::check {

/// Numbers that depend only on a seed and a name, so that a case is the same when it runs alone.
/// This is SplitMix64: the standard's engines take longer to seed than most cases take to run, and
/// its distributions differ between libraries.
class Random {
 public:
  Random(std::uint64_t seed, std::string_view name) : state_(seed) {
    for (const char letter : name) {
      state_ = bits() + static_cast<unsigned char>(letter);
    }
  }

  std::uint64_t bits() {
    std::uint64_t mixed = state_ += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
    return mixed ^ (mixed >> 31);
  }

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
  std::uint64_t state_;
};

}  // namespace graft::check
