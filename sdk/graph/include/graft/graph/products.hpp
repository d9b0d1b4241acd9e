#pragma once

#include <graft/graph/array.hpp>

namespace graft {

/// NumPy's matmul, on floats: leading axes are a batch and broadcast, and a vector is a row on the
/// left and a column on the right.
Array matmul(const Array& a, const Array& b);

}  // namespace graft
