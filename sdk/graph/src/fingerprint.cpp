#include "fingerprint.hpp"

#include "program_cache.hpp"

namespace graft::detail {

std::string fingerprint_of(std::span<const Array> order, std::span<const Array> results) {
  NodeMap<std::uint32_t> numbers(order.size());
  std::string key;
  // The edges go in at once, after all the nodes.
  std::vector<std::uint32_t> edges;
  edges.reserve(3 * order.size() + results.size() + 1);
  const auto list = [&](std::span<const Array> arrays) {
    edges.push_back(arrays.size());
    for (const Array& array : arrays) {
      edges.push_back(numbers.at(array));
    }
  };
  append_bytes(key, order.size());
  const Node* spelled = nullptr;
  for (std::uint32_t number = 0; const Array& array : order) {
    const Node& node = array.node();
    numbers.insert(array, number++);
    list(node.inputs);
    if (const auto* constant = node.operation->as<Constant>()) {
      append_parameter(key += '=', constant->tensor);
    } else if (spelled && node.operation == spelled->operation && node.dtype == spelled->dtype &&
               node.shape == spelled->shape) {
      // Long graphs repeat one operation, whose name and attributes are slow to ask for.
      key += '"';
    } else {
      spelled = &node;
      const Operation& operation = *node.operation;
      const std::string attributes = operation.as<Placeholder>() ? "" : operation.attributes();
      append_bytes(key += operation.name() + '(', attributes.size());
      append_bytes(key += attributes, node.dtype);
      append_dims(key, node.shape);
    }
  }
  list(results);
  return key.append(reinterpret_cast<const char*>(edges.data()), edges.size() * sizeof(edges[0]));
}

}  // namespace graft::detail
