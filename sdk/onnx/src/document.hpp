// A model as it is held once read: checked, sorted, and with each name turned into a slot.
#pragma once

#include <graft/onnx/model.hpp>
#include <limits>

namespace graft::onnx::detail {

/// A value's number. No two values in a model share one, whatever graphs they belong to.
using Slot = std::size_t;
inline constexpr Slot kOmitted = std::numeric_limits<Slot>::max();

struct Graph;
struct Operator;

/// A single number or text is a list of one.
struct Attribute {
  std::string name{};
  std::vector<std::int64_t> integers{};
  std::vector<double> reals{};
  std::vector<std::string> texts{};
  std::optional<std::size_t> tensor{};  ///< A position in Document::tensors.
  std::shared_ptr<Graph> graph{};
};

/// A use or definition of a value.
struct Reference {
  std::string name{};
  Slot slot = kOmitted;
};

struct NodeRecord {
  std::string name{};
  std::string type{};
  std::int64_t opset = 0;
  std::vector<Reference> inputs{};
  std::vector<Reference> outputs{};
  std::vector<Attribute> attributes{};
  /// One of the two: a standard operator, or the body of a function with its attributes filled in.
  const Operator* standard = nullptr;
  std::shared_ptr<Graph> function{};
};

struct Declaration {
  Port port{};
  bool is_tensor = false;  ///< A subgraph's values may be sequences, or of no stated type.
  Slot slot = kOmitted;
};

struct Initializer {
  Reference value;
  std::size_t tensor = 0;
};

struct Graph {
  std::vector<Declaration> inputs;
  std::vector<Declaration> outputs;
  std::vector<Initializer> initializers;
  std::vector<NodeRecord> nodes;
};

struct SlotFacts {
  const NodeRecord* producer = nullptr;
  std::size_t readers = 0;
  bool is_setting = false;  ///< Whether an operator reads it as something not to be trained.
};

struct Document {
  std::string source;  ///< What messages call the model.
  std::vector<std::filesystem::path> external_files;
  Graph graph;
  std::vector<SlotFacts> slots;
  std::vector<Array> tensors;  ///< With halves as float32.

  std::vector<Port> inputs, optional_inputs, outputs;
  std::vector<Slot> input_slots;  ///< Of the inputs, and then of the optional ones.
  std::vector<std::string> weight_names;
  std::vector<Initializer> weights;
};

/// A model's text, cut short and with control characters escaped, so that it is safe in a message.
std::string printable(std::string_view text);
/// Likewise, in quotes.
std::string in_quotes(std::string_view text);
/// Such as `Conv "/layer1/conv1"`.
std::string title_of(const NodeRecord& node);

}  // namespace graft::onnx::detail
