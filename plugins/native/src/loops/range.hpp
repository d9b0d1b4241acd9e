#pragma once

#include <algorithm>

#include "simd/routines.hpp"

namespace graft::native {

constexpr Index divide_up(Index count, Index size) { return (count + size - 1) / size; }
constexpr Index round_up(Index count, Index unit) { return divide_up(count, unit) * unit; }

/// The share of their lanes that vectors use, when they hold `count` elements together.
constexpr double fullness(Index count, Index lanes) {
  return static_cast<double>(count) / static_cast<double>(round_up(count, lanes));
}

/// The smallest size that cuts `count` into as few pieces as `limit` does.
constexpr Index even_size(Index count, Index limit) {
  return divide_up(count, divide_up(count, limit));
}

/// The indices from `first` up to, but not including, `last`.
struct Range {
  Index first = 0, last = 0;

  Index size() const { return last - first; }

  /// One of `parts` nearly equal pieces.
  Range part(Index index, Index parts) const {
    if (parts == 1) return *this;
    const auto start = [&](Index i) {
      return first + size() / parts * i + size() % parts * i / parts;
    };
    return {start(index), start(index + 1)};
  }

  /// At most `limit` indices from `start` on.
  Range piece(Index start, Index limit) const { return {start, std::min(start + limit, last)}; }

  friend bool operator==(const Range&, const Range&) = default;
};

}  // namespace graft::native
