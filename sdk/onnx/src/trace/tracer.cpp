#include "trace/tracer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <graft/graph/compile.hpp>
#include <graft/graph/known.hpp>
#include <graft/graph/watch.hpp>
#include <graft/io/file.hpp>
#include <graft/onnx/support.hpp>

#include "operators/table.hpp"
#include "trace/inputs.hpp"

namespace graft::onnx::detail {
namespace {

// Enough for any shape, list of pads or scale. Larger constants are folded by the compiler.
constexpr std::int64_t kLargestFolded = 64;

// So many operations cost about what applying a simple node does.
constexpr std::int64_t kOperationsInNode = 8;

Value known(const Array& data, Origin origin) {
  Value value(data.size() == 1 ? as_literal(data, data.shape()) : data);
  value.origin = origin;
  value.known = data;
  return value;
}

/// A node's output, given the most that its inputs depend on and whether they are all at hand.
Value settled(Value value, Origin origin, bool can_fold) {
  // A shape is known whatever the data are.
  if (value.origin != Origin::shape || !value.known.has_value())
    value.origin = std::max(origin, value.origin);
  if (!value.array.has_value() || value.origin == Origin::data || value.known.has_value())
    return value;
  const bool folds =
      value.array.is_evaluated() || (can_fold && value.array.size() <= kLargestFolded);
  const Array data = folds ? known_value(value.array) : Array();
  return data.has_value() ? known(data, value.origin) : value;
}

Value given(const Array& array) {
  Value value(widened(array));
  value.origin = Origin::data;
  return value;
}

Value open_value() {
  Value value;
  value.is_open = true;
  return value;
}

Value declared(const Port& port) {
  if (!port.shape) return open_value();
  Shape shape;
  double elements = 1;
  for (const Dimension& axis : *port.shape) {
    if (!axis.size || *axis.size > kMaxExtent) return open_value();
    shape.push_back(*axis.size);
    elements *= static_cast<double>(std::max<std::int64_t>(*axis.size, 1));
  }
  return elements > kMaxElements ? open_value() : given(placeholder(port.dtype, shape));
}

}  // namespace

Tracer::Tracer(const Document& model, const Runtime* runtime)
    : document(model), runtime_(runtime), values_(model.slots.size()) {
  for (const Array& tensor : document.tensors) {
    stored_elements_ += tensor.size();
  }
}

std::vector<Array> Tracer::run(std::span<const Array> weights, std::span<const Array> inputs) && {
  check_inputs(document, inputs);
  store(document.graph);
  for (std::size_t i = 0; i < weights.size(); ++i) {
    values_[document.weights[i].value.slot] =
        weights[i].is_evaluated() ? known(weights[i], Origin::constant) : given(weights[i]);
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].has_value()) check_size(values_[document.input_slots[i]] = given(inputs[i]));
  }

  std::vector<Array> outputs;
  for (const Value& value : apply_all(document.graph)) {
    const Port& port = document.outputs[outputs.size()];
    const DType computed_in = is_half(port.dtype) ? DType::f32 : port.dtype;
    if (!value.array.has_value() || value.array.dtype() != computed_in) {
      throw io::FileError(fmt::format(
          "{}: it declares the output {}, but computes {}", document.source, to_string(port),
          value.array.has_value() ? to_string(value.array) : "no tensor"));
    }
    outputs.push_back(cast(value.array, port.dtype));
  }
  return outputs;
}

void Tracer::rehearse() && {
  store(document.graph);
  for (std::size_t i = 0; i < document.input_slots.size(); ++i) {
    values_[document.input_slots[i]] = declared(input_at(document, i));
  }
  for (const NodeRecord& node : document.graph.nodes) {
    try {
      apply(node);
    } catch (const UnsupportedError& error) {
      throw UnsupportedError(
          fmt::format("{}: {}: {}", document.source, title_of(node), error.what()));
    } catch (const io::FileError&) {
      return;  // It is over a limit, which the first run will say.
    } catch (const Error&) {
      for (const Reference& output : node.outputs) {
        if (output.slot != kOmitted) values_[output.slot] = open_value();
      }
    }
  }
}

const Value& Tracer::at(Slot slot) const {
  if (values_[slot].is_open) throw NeedsValues("a shape is not known until the model runs", {});
  return values_[slot];
}

Values Tracer::call(const Graph& graph, const Values& inputs) {
  spend(1 + std::ssize(graph.inputs) + std::ssize(graph.outputs) + std::ssize(graph.initializers));
  expect(inputs.size() <= graph.inputs.size(), "its body takes fewer inputs than it is given");
  for (std::size_t i = inputs.size(); i < graph.inputs.size(); ++i) {
    values_[graph.inputs[i].slot] = {};
  }
  store(graph);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    values_[graph.inputs[i].slot] = inputs[i];
  }
  return apply_all(graph);
}

Array Tracer::value_of(const Array& x, const NodeRecord& node) const {
  if (Array value = known_value(x); value.has_value()) return value;
  std::vector<Array> placeholders = placeholders_behind(x);
  if (runtime_ && placeholders.empty()) return evaluate(*runtime_, x);
  throw NeedsValues(fmt::format("{}: {} needs a value that is not known until the model runs; "
                                "outside a Scan, an onnx::Session can compute it",
                                document.source, title_of(node)),
                    std::move(placeholders));
}

void Tracer::spend(std::int64_t nodes) {
  if (nodes > kMaxNodes - applied_) {
    throw io::FileError(fmt::format("{}: it has more than {} nodes once its loops are written out",
                                    document.source, kMaxNodes));
  }
  applied_ += nodes;
}

void Tracer::store(const Graph& graph) {
  for (const auto& [value, tensor] : graph.initializers) {
    values_[value.slot] = known(document.tensors[tensor], Origin::constant);
  }
}

Values Tracer::apply_all(const Graph& graph) {
  for (const NodeRecord& node : graph.nodes) {
    const auto located = [&](const Error& error) {
      return fmt::format("{}: {}", title_of(node), error.what());
    };
    try {
      apply(node);
    } catch (const ShapeError& error) {
      throw ShapeError(located(error));
    } catch (const UnsupportedError& error) {
      throw UnsupportedError(located(error));
    }
  }
  Values outputs;
  for (const Declaration& output : graph.outputs) {
    outputs.push_back(at(output.slot));
  }
  return outputs;
}

void Tracer::apply(const NodeRecord& node) {
  spend(1 + std::ssize(node.inputs) / 8 + std::ssize(node.outputs) / 8);
  const Label label(title_of(node));
  const Node applied(*this, node);
  Values outputs =
      node.function ? call(*node.function, applied.values()) : node.standard->map(applied);
  // Each operation holds its label, and a node that became many counts as several.
  spend(Label::current().use_count() / kOperationsInNode);

  Origin origin = Origin::constant;
  bool can_fold = true;
  std::int64_t elements = 0;
  for (const Value& input : applied.values()) {
    origin = std::max(origin, input.origin);
    can_fold = can_fold && !input.sequence && input.known.has_value() == input.array.has_value();
    elements += input.known.has_value() ? input.known.size() : 0;
  }
  can_fold = can_fold && elements <= kLargestFolded;
  for (std::size_t i = 0; i < node.outputs.size(); ++i) {
    if (node.outputs[i].slot == kOmitted) continue;
    expect(i < outputs.size(), "it has more outputs than its operator gives");
    check_size(values_[node.outputs[i].slot] = settled(outputs[i], origin, can_fold));
  }
}

void Tracer::check_size(const Value& value) const {
  if (!value.array.has_value()) return;
  const Array& x = value.array;
  const auto too_long = [](std::int64_t extent) { return extent > kMaxExtent; };
  if (x.size() > kMaxElements || std::ranges::any_of(x.shape(), too_long)) {
    throw ShapeError(
        fmt::format("{} is over the limit of 2^36 elements, or 2^32 on one axis", to_string(x)));
  }
  if (value.origin == Origin::constant && x.size() > kMaxConstantElements + stored_elements_) {
    throw ShapeError(
        fmt::format("it makes a constant of {}, over the limit of 2^26 elements beyond "
                    "those that the model stores",
                    to_string(x)));
  }
}

}  // namespace graft::onnx::detail
