#include <graft/capabilities/capability.hpp>
#include <graft/graph/elementwise.hpp>
#include <graft/graph/random.hpp>
#include <graft/graph/views.hpp>
#include <numbers>

#include "operations/elementwise.hpp"

namespace graft::random {
namespace {

/// So many of each word's upper bits as the dtype's significand holds, as a fraction.
Array fraction_of(const Array& words, DType dtype) {
  expect(dtype == DType::f32 || dtype == DType::f64, "random numbers are float32 or float64");
  // Through a signed type, which every instruction set converts directly.
  if (dtype == DType::f32) return cast(cast(words >> 40, DType::i32), dtype) * 0x1p-24;
  return cast(cast(words >> 11, DType::i64), dtype) * 0x1p-53;
}

}  // namespace

Array key(std::uint64_t seed) { return Array::from<std::uint64_t>({}, {seed}); }

std::vector<Array> split(const Array& key, std::int64_t count) {
  // Another stream than the key's own, so that a new key is none of the numbers that it gives.
  std::vector<Array> keys = graft::split(bits(~key, {count}), count);
  for (Array& part : keys) {
    part = reshape(part, {});
  }
  return keys;
}

// The constants are those of Steele, Lea and Flood's SplitMix64, with Stafford's thirteenth mix.
Array bits(const Array& key, const Shape& shape) {
  if (key.dtype() != DType::u64 || key.rank() != 0) {
    throw ShapeError("a random key is one uint64, not " + to_string(key));
  }
  Array z = key + (cast(detail::positions(shape), DType::u64) + 1) * 0x9e3779b97f4a7c15U;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
  z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
  return z ^ (z >> 31);
}

Array uniform(const Array& key, const Shape& shape, DType dtype) {
  return fraction_of(bits(key, shape), dtype);
}

// Box and Muller's transform.
Array normal(const Array& key, const Shape& shape, DType dtype) {
  const std::vector<Array> keys = split(key);
  const Array radius = sqrt(-2 * log(1 - uniform(keys[0], shape, dtype)));
  return radius * cos(2 * std::numbers::pi * uniform(keys[1], shape, dtype));
}

}  // namespace graft::random
