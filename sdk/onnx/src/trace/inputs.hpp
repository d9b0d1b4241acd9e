// Whether what a caller gives is what a model declares.
#pragma once

#include "document.hpp"

namespace graft::onnx::detail {

/// An input by its position: the required ones, and then the optional ones.
const Port& input_at(const Document& document, std::size_t position);

/// Throws ShapeError with the cause, and then what the model expects.
[[noreturn]] void refuse_inputs(const Document& document, std::string_view cause);

/// Throws unless each required input is there, and all that are there fit.
void check_inputs(const Document& document, std::span<const Array> inputs);

}  // namespace graft::onnx::detail
