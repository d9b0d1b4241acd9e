// A Map program on floats as a chain: each link takes the value before it from registers.
#pragma once

#include "simd/routines.hpp"

namespace graft::native {

/// One instruction of a chain.
struct Link {
  enum class Kind : std::uint8_t {
    negate,
    abs,
    square,
    floor,
    round,
    sqrt,
    exp,
    log,
    tanh,
    sigmoid,
    erf,
    add,       ///< Holds its first argument.
    multiply,  ///< Likewise.
    subtract,
    divide,
    minimum,
    maximum,
    multiply_add,  ///< Holds its first or its third.
    choose,        ///< `where`, with a condition that is the same everywhere.
  };

  /// What becomes of a result, beside staying in the registers. A row's sum is one vector.
  enum class Use : std::uint8_t { none, store, sum, sum_of_squares };

  /// Where a value lies: an entry of the addresses, and the bits of the offset in the row that
  /// apply to it, which are all or none.
  struct Address {
    std::uint32_t entry = 0, offset_mask = 0;
  };

  Kind kind;
  std::uint8_t held = 0;     ///< The argument that is in registers.
  std::uint8_t singles = 0;  ///< A bit for each argument of which one element stands for a row.
  bool loads = false;        ///< Whether the held argument is yet to be loaded.
  Use use = Use::none;
  std::array<Address, 3> arguments{};
  Address result{};
};

/// What a link does, apart from its addresses.
struct LinkForm {
  /// `held` is the last link's result, and `kept` the chain's one other temporary value.
  enum class From : std::uint8_t { none, held, kept, row, single };
  enum class To : std::uint8_t { held, kept, row, sum, sum_of_squares };

  Link::Kind kind;
  std::array<From, 3> from;
  To to = To::held;

  friend bool operator==(const LinkForm&, const LinkForm&) = default;
};

/// Runs all links on a few vectors of a row, then all on the next few.
struct ChainJob {
  const Link* first;
  const Link* end;
  std::byte* const* addresses;
  Index width;
};

/// How many vectors a chain holds. They take about as long as the jump to a link does, and even 16
/// registers leave some for a function.
inline constexpr Index kChainVectors = 8;

/// On every target, a multiple of the elements in those.
inline constexpr Index kChainElements = kChainVectors * kMaxLanes;

}  // namespace graft::native
