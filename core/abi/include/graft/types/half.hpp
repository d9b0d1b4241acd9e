#pragma once

#include <bit>
#include <cstdint>

namespace graft {

/// IEEE binary16, for storage: arithmetic on it is float's.
struct Float16 {
  std::uint16_t bits;

  Float16() = default;
  explicit Float16(float value)
      : bits(std::bit_cast<std::uint16_t>(static_cast<_Float16>(value))) {}
  explicit operator float() const { return static_cast<float>(std::bit_cast<_Float16>(bits)); }
};

/// The upper half of a float, for storage: arithmetic on it is float's.
struct BFloat16 {
  std::uint16_t bits;

  BFloat16() = default;
  explicit BFloat16(float value) : bits(rounded(std::bit_cast<std::uint32_t>(value))) {}
  explicit operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }

 private:
  static std::uint16_t rounded(std::uint32_t word) {
    const bool is_nan = (word & 0x7fffffff) > 0x7f800000;
    const std::uint32_t tie_to_even = 0x7fff + ((word >> 16) & 1);
    return static_cast<std::uint16_t>((is_nan ? word | 0x400000 : word + tie_to_even) >> 16);
  }
};

}  // namespace graft
