#pragma once

#include <graft/graph/array.hpp>

namespace graft {

/// Joins arrays of one dtype, whose shapes differ only along the axis.
Array concatenate(const std::vector<Array>& parts, std::int64_t axis = 0);

/// Joins arrays of one dtype and shape along a new axis.
Array stack(const std::vector<Array>& parts, std::int64_t axis = 0);

/// Adds so many elements before and after x on each axis.
Array pad(const Array& x, const Dims& before, const Dims& after, Number value = 0);

}  // namespace graft
