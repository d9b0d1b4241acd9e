#include "reader/link.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <queue>
#include <unordered_map>

#include "operators/table.hpp"
#include "reader/message.hpp"

namespace graft::onnx::detail {
namespace {

/// The names of one graph, and what each of its nodes reads.
struct Scope {
  struct Definition {
    Slot slot = kOmitted;
    std::optional<std::size_t> node{};
  };

  Scope* outer = nullptr;
  std::unordered_map<std::string_view, Definition> names{};
  /// The node being linked, if any. It depends on whatever its subgraphs read here.
  std::optional<std::size_t> current{};
  std::vector<std::vector<std::size_t>> readers{};  ///< Of each node.
};

/// Keeps the file's order wherever that is allowed.
void sort_nodes(std::vector<NodeRecord>& nodes, const Scope& scope) {
  std::vector<std::size_t> waits(nodes.size());
  for (const std::vector<std::size_t>& readers : scope.readers) {
    for (const std::size_t reader : readers) {
      ++waits[reader];
    }
  }
  std::priority_queue<std::size_t, std::vector<std::size_t>, std::greater<>> ready;
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    if (waits[node] == 0) ready.push(node);
  }
  std::vector<NodeRecord> sorted;
  sorted.reserve(nodes.size());
  while (!ready.empty()) {
    const std::size_t node = ready.top();
    ready.pop();
    sorted.push_back(std::move(nodes[node]));
    for (const std::size_t reader : scope.readers[node]) {
      if (--waits[reader] == 0) ready.push(reader);
    }
  }
  const auto stuck = std::ranges::find_if(waits, [](std::size_t count) { return count > 0; });
  if (stuck != waits.end()) {
    throw Malformed("its graph has a cycle, at or before " +
                    title_of(nodes[stuck - waits.begin()]));
  }
  nodes = std::move(sorted);
}

class Linker {
 public:
  std::vector<SlotFacts> run(Graph& graph) && {
    link(graph, nullptr);
    return std::move(slots_);
  }

 private:
  Slot define(Scope& scope, const std::string& name, std::optional<std::size_t> node = {}) {
    if (!scope.names.try_emplace(name, Scope::Definition{slots_.size(), node}).second) {
      throw Malformed(fmt::format("it defines the value {} twice", in_quotes(name)));
    }
    slots_.emplace_back();
    return slots_.size() - 1;
  }

  Slot use(Scope& innermost, const std::string& name) {
    for (Scope* scope = &innermost; scope; scope = scope->outer) {
      const auto found = scope->names.find(name);
      if (found == scope->names.end()) continue;
      const auto [slot, node] = found->second;
      if (node && scope->current) scope->readers[*node].push_back(*scope->current);
      ++slots_[slot].readers;
      return slot;
    }
    throw Malformed(fmt::format("it reads the value {}, which nothing defines", in_quotes(name)));
  }

  void define_all(Graph& graph, Scope& scope) {
    for (Initializer& initializer : graph.initializers) {
      initializer.value.slot = define(scope, initializer.value.name);
    }
    // An input shares its slot with its default, and only one input may.
    auto defaults = scope.names;
    for (Declaration& input : graph.inputs) {
      const auto fallback = defaults.extract(input.port.name);
      input.slot = fallback ? fallback.mapped().slot : define(scope, input.port.name);
    }
    for (std::size_t node = 0; node < graph.nodes.size(); ++node) {
      for (Reference& output : graph.nodes[node].outputs) {
        if (!output.name.empty()) output.slot = define(scope, output.name, node);
      }
    }
  }

  void link_node(NodeRecord& node, Scope& scope) {
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      Reference& input = node.inputs[i];
      if (input.name.empty()) continue;
      input.slot = use(scope, input.name);
      if (node.standard && i >= node.standard->settings_from) slots_[input.slot].is_setting = true;
    }
    for (const Attribute& attribute : node.attributes) {
      if (attribute.graph) link(*attribute.graph, &scope);
    }
    if (!node.function) return;
    link(*node.function, nullptr);
    const std::vector<Declaration>& own = node.function->inputs;
    for (std::size_t i = 0; i < std::min(own.size(), node.inputs.size()); ++i) {
      const Slot given = node.inputs[i].slot;
      if (given != kOmitted && slots_[own[i].slot].is_setting) slots_[given].is_setting = true;
    }
  }

  void link(Graph& graph, Scope* outer) {
    Scope scope{.outer = outer};
    scope.readers.resize(graph.nodes.size());
    define_all(graph, scope);
    for (std::size_t node = 0; node < graph.nodes.size(); ++node) {
      scope.current = node;
      link_node(graph.nodes[node], scope);
    }
    scope.current.reset();
    for (Declaration& output : graph.outputs) {
      output.slot = use(scope, output.port.name);
    }
    sort_nodes(graph.nodes, scope);
    for (const NodeRecord& node : graph.nodes) {
      for (const Reference& output : node.outputs) {
        if (output.slot != kOmitted) slots_[output.slot].producer = &node;
      }
    }
  }

  std::vector<SlotFacts> slots_;
};

}  // namespace

std::vector<SlotFacts> link(Graph& graph) { return Linker().run(graph); }

}  // namespace graft::onnx::detail
