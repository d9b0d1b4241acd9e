// Field numbers are those of onnx.proto. Fields that only describe, such as doc strings, metadata
// and the shapes of inner values, are passed over.
#include "reader/parse.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <graft/onnx/support.hpp>
#include <unordered_map>

#include "reader/message.hpp"

namespace graft::onnx::detail {
namespace {

enum class ModelField { graph = 7, opset = 8, function = 25 };
enum class GraphField { node = 1, initializer = 5, input = 11, output = 12, sparse = 15 };
enum class NodeField {
  input = 1,
  output = 2,
  name = 3,
  type = 4,
  attribute = 5,
  domain = 7,
  overload = 8
};
enum class FunctionField {
  name = 1,
  input = 4,
  output = 5,
  node = 7,
  opset = 9,
  domain = 10,
  fallback = 11,
  overload = 13
};
enum class AttributeField {
  name = 1,
  real = 2,
  integer = 3,
  text = 4,
  tensor = 5,
  graph = 6,
  reals = 7,
  integers = 8,
  texts = 9,
  type = 20,
  reference = 21
};
enum class AttributeType { unknown, real, integer, text };
enum class TypeField { tensor = 1, sequence = 4, map = 5, opaque = 7, sparse = 8, optional = 9 };

/// The domain, name and overload of a function, or of what a node calls.
using Callee = std::array<std::string_view, 3>;

/// What surrounds a node.
struct Context {
  std::int64_t opset = 0;
  int depth = 0;
  const std::vector<Attribute>* arguments = nullptr;  ///< Of the function that it lies in.

  Context deeper() const {
    if (depth == kMaxNesting) {
      throw Malformed(
          fmt::format("its subgraphs and functions nest more than {} deep, or a "
                      "function calls itself",
                      kMaxNesting));
    }
    return {opset, depth + 1, arguments};
  }
};

class Parser {
 public:
  Parsed run(std::string_view bytes) && {
    std::optional<std::string_view> graph;
    Context context;
    for (Message model(bytes); next(model);) {
      const auto field = ModelField(model.field());
      if (field == ModelField::graph) graph = model.bytes();
      if (field == ModelField::opset) read_opset(model.bytes(), context);
      if (field == ModelField::function) list_function(model.bytes());
    }
    if (!graph) throw Malformed("it holds no graph, so it is not an ONNX model or is cut short");
    if (!has_opset_) throw Malformed("it names no opset, so it may be cut short");
    parsed_.graph = read_graph(*graph, context);
    return std::move(parsed_);
  }

 private:
  void spend(std::size_t fields) {
    fields_ += static_cast<std::int64_t>(fields);
    if (fields_ > kMaxFields) {
      throw Malformed(fmt::format("it has more than {} nodes, names and attributes", kMaxFields));
    }
  }

  bool next(Message& message) {
    spend(1);
    return message.next();
  }

  std::string keep(std::string_view text) {
    spend(text.size() / 128);  // About what another field takes in memory.
    return std::string(text);
  }

  void read_opset(std::string_view bytes, Context& context) {
    std::string_view domain;
    std::int64_t version = 0;
    for (Message opset(bytes); next(opset);) {
      if (opset.field() == 1) domain = opset.bytes();
      if (opset.field() == 2) version = opset.integer();
    }
    has_opset_ = true;
    if (!domain.empty() && domain != "ai.onnx") return;
    context.opset = version;
    if (version > kNewestOpset) {
      parsed_.findings.add(fmt::format("opset {}; the newest is {}", version, kNewestOpset));
    }
  }

  void list_function(std::string_view bytes) {
    Callee callee;
    for (Message function(bytes); next(function);) {
      const auto field = FunctionField(function.field());
      if (field == FunctionField::domain) callee[0] = function.bytes();
      if (field == FunctionField::name) callee[1] = function.bytes();
      if (field == FunctionField::overload) callee[2] = function.bytes();
    }
    if (!functions_.emplace(callee, bytes).second) {
      throw Malformed(fmt::format("it defines the function {} twice", in_quotes(callee[1])));
    }
  }

  /// A function is read again for each call, with that call's attributes in it.
  Graph read_function(std::string_view bytes, const NodeRecord& call, Context context) {
    Graph graph;
    std::vector<Attribute> arguments = call.attributes;
    std::vector<std::string_view> nodes;
    for (Message function(bytes); next(function);) {
      const auto field = FunctionField(function.field());
      if (field == FunctionField::input) graph.inputs.push_back({{keep(function.bytes())}});
      if (field == FunctionField::output) graph.outputs.push_back({{keep(function.bytes())}});
      if (field == FunctionField::node) nodes.push_back(function.bytes());
      if (field == FunctionField::opset) read_opset(function.bytes(), context);
      if (field == FunctionField::fallback) read_attribute(function.bytes(), context, arguments);
    }
    if (call.inputs.size() > graph.inputs.size() || call.outputs.size() > graph.outputs.size()) {
      throw Malformed(title_of(call) + " has more inputs or outputs than its function");
    }
    context.arguments = &arguments;
    for (const std::string_view node : nodes) {
      graph.nodes.push_back(read_node(node, context));
    }
    return graph;
  }

  Graph read_graph(std::string_view bytes, const Context& context) {
    Graph graph;
    for (Message message(bytes); next(message);) {
      const auto field = GraphField(message.field());
      if (field == GraphField::node) graph.nodes.push_back(read_node(message.bytes(), context));
      if (field == GraphField::input) graph.inputs.push_back(declare(message.bytes(), context));
      if (field == GraphField::output) graph.outputs.push_back(declare(message.bytes(), context));
      if (field == GraphField::sparse) parsed_.findings.add("sparse tensors");
      if (field == GraphField::initializer) {
        const std::size_t tensor = list_tensor(message.bytes());
        graph.initializers.push_back({{keep(parsed_.tensors[tensor].name)}, tensor});
      }
    }
    return graph;
  }

  NodeRecord read_node(std::string_view bytes, const Context& context) {
    spend(2);  // A node takes the memory of several fields.
    NodeRecord node{.opset = context.opset};
    Callee callee;
    for (Message message(bytes); next(message);) {
      const auto field = NodeField(message.field());
      if (field == NodeField::input) node.inputs.push_back({keep(message.bytes())});
      if (field == NodeField::output) node.outputs.push_back({keep(message.bytes())});
      if (field == NodeField::name) node.name = keep(message.bytes());
      if (field == NodeField::attribute) read_attribute(message.bytes(), context, node.attributes);
      if (field == NodeField::domain) callee[0] = message.bytes();
      if (field == NodeField::type) callee[1] = message.bytes();
      if (field == NodeField::overload) callee[2] = message.bytes();
    }
    node.type = keep(callee[1]);
    if (const auto function = functions_.find(callee); function != functions_.end()) {
      node.function =
          std::make_shared<Graph>(read_function(function->second, node, context.deeper()));
      node.attributes.clear();
    } else {
      parsed_.findings.check_node(node, callee[0]);
    }
    return node;
  }

  void read_attribute(std::string_view bytes, const Context& context, std::vector<Attribute>& all) {
    constexpr std::size_t kMostAttributes = 256;  // They are searched in turn.
    if (all.size() == kMostAttributes) throw Malformed("a node has more than 256 attributes");
    Attribute attribute;
    AttributeType type{};
    std::string_view reference;
    for (Message message(bytes); next(message);) {
      const auto field = AttributeField(message.field());
      if (field == AttributeField::name) attribute.name = keep(message.bytes());
      if (field == AttributeField::type) type = static_cast<AttributeType>(message.integer());
      if (field == AttributeField::reference) reference = message.bytes();
      read_value(message, context, attribute);
    }
    if (!reference.empty()) {
      pass_on(reference, std::move(attribute.name), context, all);
      return;
    }
    // Writers of proto3 leave out a zero.
    if (type == AttributeType::real) attribute.reals.resize(1);
    if (type == AttributeType::integer) attribute.integers.resize(1);
    if (type == AttributeType::text) attribute.texts.resize(1);
    all.push_back(std::move(attribute));
  }

  void read_value(Message& message, const Context& context, Attribute& attribute) {
    const auto append_to = [this](auto& list) {
      return [this, &list](auto value) {
        spend(1);
        list.push_back(value);
      };
    };
    const auto field = AttributeField(message.field());
    if (field == AttributeField::real || field == AttributeField::reals) {
      message.each<float>(append_to(attribute.reals));
    } else if (field == AttributeField::integer || field == AttributeField::integers) {
      message.each<std::int64_t>(append_to(attribute.integers));
    } else if (field == AttributeField::text || field == AttributeField::texts) {
      attribute.texts.push_back(keep(message.bytes()));
    } else if (field == AttributeField::tensor) {
      attribute.tensor = list_tensor(message.bytes());
    } else if (field == AttributeField::graph) {
      attribute.graph = std::make_shared<Graph>(read_graph(message.bytes(), context.deeper()));
    }
  }

  /// Gives a node in a function the call's attribute, if the call has it.
  void pass_on(std::string_view reference, std::string name, const Context& context,
               std::vector<Attribute>& all) {
    if (!context.arguments) throw Malformed("an attribute refers to a function that it is not in");
    const auto given = std::ranges::find(*context.arguments, reference, &Attribute::name);
    if (given == context.arguments->end()) return;
    if (given->graph) parsed_.findings.add("a graph as a function's attribute");
    spend(given->integers.size() + given->reals.size() + given->texts.size());
    all.push_back({std::move(name), given->integers, given->reals, {}, given->tensor});
    for (const std::string& text : given->texts) {
      all.back().texts.push_back(keep(text));
    }
  }

  /// A function's tensors are held once, however often it is called.
  std::size_t list_tensor(std::string_view bytes) {
    const auto [entry, is_new] = tensors_.try_emplace(bytes.data(), parsed_.tensors.size());
    if (is_new) {
      spend(4);
      const StoredTensor& tensor = parsed_.tensors.emplace_back(bytes);
      parsed_.findings.check_type(tensor.type);
      if (tensor.too_many_axes) parsed_.findings.add("a tensor of more than 8 axes");
    }
    return entry->second;
  }

  Declaration declare(std::string_view bytes, const Context& context) {
    Declaration declared;
    for (Message message(bytes); next(message);) {
      if (message.field() == 1) declared.port.name = keep(message.bytes());
      if (message.field() == 2) read_type(message.bytes(), context, declared);
    }
    return declared;
  }

  void read_type(std::string_view bytes, const Context& context, Declaration& declared) {
    Findings& findings = parsed_.findings;
    for (Message type(bytes); next(type);) {
      const auto field = TypeField(type.field());
      if (field == TypeField::tensor) read_tensor_type(type.bytes(), declared);
      if (field == TypeField::map) findings.add("the type map");
      if (field == TypeField::opaque) findings.add("the type opaque");
      if (field == TypeField::sparse) findings.add("sparse tensors");
      if (field == TypeField::optional) findings.add("the type optional");
      if (field == TypeField::sequence && context.depth == 0) {
        findings.add("the type sequence as an input or output of the model");
      }
    }
  }

  void read_tensor_type(std::string_view bytes, Declaration& declared) {
    std::int64_t code = 0;
    for (Message type(bytes); next(type);) {
      if (type.field() == 1) code = type.integer();
      if (type.field() != 2) continue;
      std::vector<Dimension>& axes = declared.port.shape.emplace();
      for (Message shape(type.bytes()); next(shape);) {
        if (shape.field() == 1) axes.push_back(read_dimension(shape.bytes()));
      }
      if (axes.size() > kMaxRank) parsed_.findings.add("a tensor of more than 8 axes");
    }
    if (code == 0) return;
    parsed_.findings.check_type(code);
    declared.is_tensor = true;
    declared.port.dtype = dtype_for(code).value_or(DType::f32);
  }

  Dimension read_dimension(std::string_view bytes) {
    Dimension dimension;
    for (Message message(bytes); next(message);) {
      if (message.field() == 1) dimension.size = message.integer();
      if (message.field() == 2) dimension.name = keep(message.bytes());
    }
    // Some converters mark an open axis in these ways, which tie it to no other.
    if (dimension.size.value_or(0) < 0) dimension.size.reset();
    if (dimension.name == "?" || dimension.name == "None") dimension.name.clear();
    return dimension;
  }

  Parsed parsed_;
  std::int64_t fields_ = 0;
  bool has_opset_ = false;
  std::map<Callee, std::string_view> functions_;
  std::unordered_map<const char*, std::size_t> tensors_;
};

}  // namespace

Parsed parse(std::string_view bytes) { return Parser().run(bytes); }

}  // namespace graft::onnx::detail
