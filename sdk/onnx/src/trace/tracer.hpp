// Applies a document's nodes to arrays.
#pragma once

#include <graft/core/runtime.hpp>

#include "document.hpp"

namespace graft::onnx::detail {

/// The most that a value depends on.
enum class Origin { constant, shape, data };

using Sequence = std::vector<Array>;

/// A tensor, a sequence of them, or neither for one that is omitted. No tensor here is a half.
struct Value {
  Value() = default;
  Value(Array tensor) : array(std::move(tensor)) {}
  explicit Value(Sequence tensors) : sequence(std::make_shared<Sequence>(std::move(tensors))) {}

  Array array;
  std::shared_ptr<const Sequence> sequence;
  Origin origin = Origin::constant;
  /// `array` as data, if that is at hand and is no input's or trained weight's.
  Array known;
  /// In a rehearsal: that it is there, but not even its shape is known.
  bool is_open = false;
};

using Values = std::vector<Value>;

/// A shape depends on the values of these arguments.
class NeedsValues : public Error {
 public:
  NeedsValues(const std::string& text, std::vector<Array> arguments)
      : Error(text), placeholders(std::move(arguments)) {}

  std::vector<Array> placeholders;
};

class Tracer {
 public:
  /// A runtime, if there is one, computes the values that are needed early and are beyond
  /// `known_value`.
  Tracer(const Document& model, const Runtime* runtime);

  /// The model's outputs.
  std::vector<Array> run(std::span<const Array> weights, std::span<const Array> inputs) &&;
  /// Applies the nodes that the declared inputs allow, and throws only their UnsupportedError.
  void rehearse() &&;
  /// A subgraph's or a function's outputs.
  Values call(const Graph& graph, const Values& inputs);

  /// Throws NeedsValues if it is open.
  const Value& at(Slot slot) const;
  /// The array, evaluated now, for the node that is being applied.
  Array value_of(const Array& x, const NodeRecord& node) const;
  /// Counts towards kMaxNodes.
  void spend(std::int64_t nodes);

  const Document& document;

 private:
  void store(const Graph& graph);
  Values apply_all(const Graph& graph);
  void apply(const NodeRecord& node);
  void check_size(const Value& value) const;

  const Runtime* runtime_;
  Values values_;
  std::int64_t stored_elements_ = 0;
  std::int64_t applied_ = 0;
};

}  // namespace graft::onnx::detail
