// Draws the elements that a Values describes.
#pragma once

#include "elements.hpp"
#include "random.hpp"

namespace graft::check {

/// Where rounding, ranges, casts and elementary functions go wrong.
inline Reals float_edges(const FloatFormat& format) {
  const double normal = format.smallest_normal();
  Reals edges{std::nan("")};
  const auto with_both_signs = [&](std::initializer_list<double> magnitudes) {
    for (const double magnitude : magnitudes) {
      edges.insert(edges.end(), {magnitude, -magnitude});
    }
  };
  with_both_signs({0, 0.5, 1, 2.5, 1 + format.epsilon(), HUGE_VAL});
  with_both_signs({format.largest(), normal, normal * format.epsilon()});
  // Either side of where exp overflows and underflows.
  with_both_signs({87.3, 88.7, 104, 708.3, 709.7});
  // The ends of the integers' ranges and of float16's.
  with_both_signs({128, 255.5, 32768, 65520, 0x1p31, 0x1p32, 0x1p63, 0x1p64});
  // Ties for bfloat16 and float16, the last only by way of float32.
  with_both_signs({1 + 0x3p-8, 1 + 0x1p-11 + 0x1p-40});
  return edges;
}

template <class T>
std::vector<T> edges_of() {
  std::vector<T> edges;
  if constexpr (std::is_integral_v<T>) {
    using Limits = std::numeric_limits<T>;
    edges = {Limits::min(), Limits::max(), T(Limits::min() + 1), T(Limits::max() - 1)};
    // Shift counts around each width, then numbers that change on a trip through a float.
    for (const std::int64_t edge : {0L, 1L, -1L, 2L, -3L, 7L, 8L, 15L, 16L, 31L, 32L, 63L, 64L, 65L,
                                    (1L << 24) + 1, (1L << 53) + 1, (1L << 62) + (1L << 38) + 1}) {
      edges.push_back(static_cast<T>(edge));
    }
  } else {
    for (const double edge : float_edges(FloatFormat::of(dtype_of<T>))) {
      edges.push_back(element_from<T>(edge));
    }
  }
  return edges;
}

inline double draw_wide_real(const FloatFormat& format, Random& random) {
  // Half stay near 1, so that two of them are often close enough to interact.
  const int reach = random.chance(0.5) ? 8 : format.max_exponent - 1;
  const double fraction = random.uniform(1, 2);
  const double magnitude = std::ldexp(fraction, static_cast<int>(random.whole(-reach, reach)));
  return random.chance(0.5) ? magnitude : -magnitude;
}

template <class T>
T draw_wide(Random& random) {
  if constexpr (std::is_same_v<T, bool>) {
    return random.chance(0.5);
  } else if constexpr (std::is_integral_v<T>) {
    const auto bits = static_cast<T>(random.bits());
    return random.chance(0.5) ? bits : static_cast<T>(bits >> random.whole(0, 8 * sizeof(T) - 1));
  } else {
    return element_from<T>(draw_wide_real(FloatFormat::of(dtype_of<T>), random));
  }
}

/// For the kinds that have `numbers`.
inline double draw_number(const Values& values, Random& random) {
  const std::vector<double>& numbers = values.numbers;
  if (values.kind == Values::Kind::among) return random.pick(numbers);
  if (values.kind == Values::Kind::uniform) return random.uniform(numbers.at(0), numbers.at(1));
  return std::floor(random.uniform(numbers.at(0), numbers.at(1) + 1));
}

/// Edges change fastest in even-numbered operands, so that two neighbours meet in every pair.
template <class T>
void fill(std::span<T> elements, const Values& values, std::size_t operand, Random& random) {
  const bool has_edges = values.kind == Values::Kind::edges;
  const bool is_wide = has_edges || values.kind == Values::Kind::wide;
  const std::vector<T> edges = has_edges ? edges_of<T>() : std::vector<T>{};
  for (std::size_t i = 0; i < elements.size(); ++i) {
    if (i < edges.size() * edges.size()) {
      elements[i] = edges[operand % 2 == 0 ? i % edges.size() : i / edges.size()];
    } else if (!values.rare.empty() && random.chance(values.rate)) {
      elements[i] = element_from<T>(random.pick(values.rare));
    } else {
      elements[i] = is_wide ? draw_wide<T>(random) : element_from<T>(draw_number(values, random));
    }
  }
  if (!values.rare.empty() && !elements.empty()) elements.back() = element_from<T>(values.rare[0]);
}

}  // namespace graft::check
