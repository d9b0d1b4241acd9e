// Values that are known while a function is traced, for code that computes shapes from arrays.
#pragma once

#include <graft/graph/array.hpp>

namespace graft {

/// The array, evaluated with no backend, if it is small and is only arithmetic, rearrangement and
/// indexing on data. Otherwise it holds nothing.
Array known_value(const Array& x);

/// The arguments of the functions being traced on which the array depends.
std::vector<Array> placeholders_behind(const Array& x);

}  // namespace graft
