#pragma once

#include <graft/graph/array.hpp>
#include <string_view>

namespace graft::onnx::detail {

/// NumPy's matmul, on integers too.
Array product(const Array& a, const Array& b);

/// NumPy's einsum.
Array einsum(std::string_view equation, const std::vector<Array>& inputs);

}  // namespace graft::onnx::detail
