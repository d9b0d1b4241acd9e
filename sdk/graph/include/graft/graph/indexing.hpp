// Gathering and scattering along an axis. Indices are integers; a negative one counts from the end.
// One that is still out of range reads zero and adds nothing, since a device cannot throw.
#pragma once

#include <graft/graph/array.hpp>

namespace graft {

/// The slices of x at `indices`, whose axes take the place of this one.
Array take(const Array& x, const Array& indices, std::int64_t axis = 0);

/// y[i, j, k] = x[i, indices[i, j, k], k], shown for axis 1. The other axes broadcast.
Array take_along_axis(const Array& x, const Array& indices, std::int64_t axis);

/// x with each update added where `take` would read it. Every repeated index counts.
Array scatter_add(const Array& x, const Array& indices, const Array& updates,
                  std::int64_t axis = 0);

/// A new last axis of `classes` elements: 1 at each label, and 0 elsewhere.
Array one_hot(const Array& labels, std::int64_t classes, DType dtype = DType::f32);

}  // namespace graft
