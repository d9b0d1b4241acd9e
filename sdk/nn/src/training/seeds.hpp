#pragma once

#include <cstdint>

namespace graft::nn::detail {

/// The independent uses of a trainer's seed. Checkpoints resume by these numbers.
enum class Stream : std::uint64_t { layers = 1, data = 2 };

/// A seed for one pass or epoch, which neighbouring seeds and counts do not share.
inline std::uint64_t derived_seed(std::uint64_t seed, Stream stream, std::int64_t count) {
  // MurmurHash3's finaliser.
  const auto mixed = [](std::uint64_t z) {
    z = (z ^ (z >> 33)) * 0xff51afd7ed558ccdU;
    z = (z ^ (z >> 33)) * 0xc4ceb9fe1a85ec53U;
    return z ^ (z >> 33);
  };
  return mixed(mixed(mixed(seed) + static_cast<std::uint64_t>(stream)) + count);
}

}  // namespace graft::nn::detail
