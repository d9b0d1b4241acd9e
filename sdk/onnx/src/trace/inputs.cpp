#include "trace/inputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <graft/onnx/support.hpp>
#include <map>

namespace graft::onnx::detail {
namespace {

bool fits(const Port& port, const Array& given) {
  // Arithmetic on halves gives float32, so that may stand for them.
  const bool is_widened = is_half(port.dtype) && given.dtype() == DType::f32;
  if (given.dtype() != port.dtype && !is_widened) return false;
  const auto allows = [](const Dimension& axis, std::int64_t extent) {
    return axis.size.value_or(extent) == extent;
  };
  return !port.shape || std::ranges::equal(*port.shape, given.shape(), allows);
}

/// The size that a named axis was first given, and by which input.
struct Binding {
  std::int64_t size;
  const Port* port;
};

}  // namespace

const Port& input_at(const Document& document, std::size_t position) {
  const std::size_t required = document.inputs.size();
  return position < required ? document.inputs[position]
                             : document.optional_inputs[position - required];
}

void refuse_inputs(const Document& document, std::string_view cause) {
  std::string text = fmt::format("{}\n{} expects{}", cause, document.source,
                                 document.inputs.empty() ? " no input" : ":");
  for (const Port& port : document.inputs) {
    text.append("\n  ").append(to_string(port));
  }
  throw ShapeError(text);
}

void check_inputs(const Document& document, std::span<const Array> inputs) {
  if (inputs.size() > document.input_slots.size()) {
    refuse_inputs(document, fmt::format("{} inputs are too many", inputs.size()));
  }
  std::map<std::string_view, Binding> named;
  for (std::size_t i = 0; i < document.input_slots.size(); ++i) {
    const Port& port = input_at(document, i);
    if (i >= inputs.size() || !inputs[i].has_value()) {
      if (i >= document.inputs.size()) continue;
      refuse_inputs(document, fmt::format("the input {} is missing", in_quotes(port.name)));
    }
    if (!fits(port, inputs[i])) {
      refuse_inputs(document, fmt::format("the input {} cannot be {}", to_string(port),
                                          to_string(inputs[i])));
    }
    for (std::size_t axis = 0; port.shape && axis < port.shape->size(); ++axis) {
      const std::string& name = (*port.shape)[axis].name;
      const std::int64_t size = inputs[i].shape()[axis];
      const Binding& first = named.try_emplace(name, Binding{size, &port}).first->second;
      if (name.empty() || first.size == size) continue;
      refuse_inputs(document, fmt::format("the axis {} is {} in the input {}, but {} in {}",
                                          in_quotes(name), first.size, in_quotes(first.port->name),
                                          size, in_quotes(port.name)));
    }
  }
}

}  // namespace graft::onnx::detail
