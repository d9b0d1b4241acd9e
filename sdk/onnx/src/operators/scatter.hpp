#pragma once

#include <graft/graph/array.hpp>
#include <string_view>

namespace graft::onnx::detail {

/// The matrix `table` with a row of `updates` put at each of `rows`. The reduction is ONNX's: add,
/// mul, max, min, or none, where the last of several updates to a row stays. A row past the end
/// changes nothing.
Array scatter_rows(const Array& table, const Array& rows, const Array& updates,
                   std::string_view reduction);

}  // namespace graft::onnx::detail
