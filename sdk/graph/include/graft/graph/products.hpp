#pragma once

#include <graft/graph/array.hpp>

namespace graft {

/// NumPy's matmul, on floats: leading axes are a batch and broadcast, and a vector is a row on the
/// left and a column on the right.
Array matmul(const Array& a, const Array& b);

/// NumPy's dot, on floats: the sum over a's last axis and b's second last, or only, one.
Array dot(const Array& a, const Array& b);

/// Each element of a times each of b: a matrix [a.size(), b.size()].
Array outer(const Array& a, const Array& b);

/// One float that no element of x exceeds in magnitude, and that is not finite if any is not. Of a
/// product that is larger than its factors it reads only those, so the product can still be fused.
Array magnitude_bound(const Array& x);

}  // namespace graft
