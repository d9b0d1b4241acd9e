// What made an array, for the rules of one operation that look at another. Each is defined beside
// the operation that it asks about.
#pragma once

#include <graft/graph/array.hpp>

namespace graft::detail {

bool is_transpose(const Array& x);
bool is_matrix_product(const Array& x);
/// Whether it is what a derivative is being taken by.
bool is_variable(const Array& x);

}  // namespace graft::detail
