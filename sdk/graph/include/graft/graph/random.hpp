// Random arrays that are pure functions of a key, so every backend gives the same bits. Pass the
// key to a compiled function as an argument, and split it for each independent use.
#pragma once

#include <graft/graph/array.hpp>

namespace graft::random {

/// A key: one uint64.
Array key(std::uint64_t seed);
/// Independent keys.
std::vector<Array> split(const Array& key, std::int64_t count = 2);

/// Uint64: in row-major order, the outputs of SplitMix64 from the key as its state.
Array bits(const Array& key, const Shape& shape);
/// From 0 up to, but not including, 1. The dtype is float32 or float64.
Array uniform(const Array& key, const Shape& shape, DType dtype = DType::f32);
/// With mean 0 and variance 1. Backends agree to within their elementary functions' rounding.
Array normal(const Array& key, const Shape& shape, DType dtype = DType::f32);

}  // namespace graft::random
