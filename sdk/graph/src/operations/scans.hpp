#pragma once

#include <graft/graph/array.hpp>

namespace graft::detail {

/// In the dtype that sums and products have: bools and narrow integers as int64.
Array summable(const Array& x);

/// For each element, the product of those before it along the axis.
Array product_before(const Array& x, std::int64_t axis);

}  // namespace graft::detail
